import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue

import pytest

from deepsift.forms.filling import choices, fill, keyword_box
from deepsift.page.forms import read_forms
from deepsift.page.tree import read_dom

WORDS = "高仿 часы €~*'&+😀"
BOX, GO = "<input name=q id=box>", "<button id=go>Go</button>"
MANY = (
    '<input type=hidden name=_charset_><input type=hidden name="a&quot;\nb" value="1\n2&#13;3">'
    f"<textarea name=t>\n x\ny </textarea><input type=file name=f>{BOX}{GO}"
)
# A person types in #box, sets #pick to "b" if it is there, and clicks #go.
CASES = {
    "query replaced": f"<form action='/sent?old=1#x'>{BOX}<input name=q value='a\nb'>{GO}</form>",
    "own page": f"<base href=/other/><form method=post>{BOX}{GO}</form>",
    "disabled": f"<form action=/sent>{BOX}<input name=a disabled><fieldset disabled><legend>"
    f"<input name=b></legend><input name=c><input type=hidden name=d></fieldset>{GO}</form>",
    "owners": f"<input name=a form=f><form id=f action=/sent>{BOX}<input name=b form=none></form>"
    "<input name=c><button form=f id=go name=go value=1>Go</button>",
    "table": f"<table><form action=/sent><input type=hidden name=h><tr><td>{BOX}<td>{GO}</tr>"
    "</form><tr><td><input name=after></table>",
    "closed early": f"<div><form action=/sent></div>{BOX}{GO}</form><input name=after>",
    "ticks": f"<form action=/sent>{BOX}<input type=checkbox name=a checked>"
    "<input type=checkbox name=b><input type=checkbox name=c value='' checked>"
    "<input type=radio name=r value=1 checked><input type=radio name=r value=2 checked>"
    f"<input type=radio name=s>{GO}</form>",
    "selects": f"<form action=/sent>{BOX}<select name=a><option disabled>0<option> x \n y&nbsp;"
    "</select><select name=b><option selected>1<option selected>2</select>"
    "<select name=c multiple><option selected>1<option>2<option selected>3</select>"
    "<select name=d size=3><option>1</select><select name=e><option selected disabled>1</select>"
    "<select name=f><optgroup disabled><option>1</optgroup><option>2</select>"
    f"<select name=g id=pick><option>a<option>b</select>{GO}</form>",
    "buttons": f"<form action=/sent>{BOX}<input type=reset name=r><button name=c>Clear</button>"
    "<input type=submit name=l value='Feeling lucky'><input type=button name=b value=Search>"
    "<input type=submit name=go id=go></form>",
    "formmethod": f"<form action=/no>{BOX}<button id=go formaction=/sent?a formmethod=POST></form>",
    "formenctype": f"<form method=post>{BOX}<button id=go formenctype=text/plain></form>",
    "image": f"<form action=/sent>{BOX}<input type=image name=i id=go alt=Go></form>",
    "image with a value": f"<form action=/sent>{BOX}<input type=image name=i value=v id=go></form>",
    "boxes": "<form action=/sent><input name=author><input name=search style='display:none'>"
    f"<input name=q id=box value=Search maxlength=4 dirname=d>{GO}</form>",
    "get": f"<form action=/sent enctype=text/plain>{MANY}</form>",
    "multipart": f"<form action=/sent method=post enctype=multipart/form-data>{MANY}</form>",
    "plain": f"<form action=/sent method=post enctype=text/plain>{MANY}</form>",
    "gbk": f"<meta charset=gb2312><form action=/sent method=post>{MANY}</form>",
    "accept": f"<form action=/sent accept-charset='nonsense cp1251'>{MANY}</form>",
    "latin": f"<form action=/sent accept-charset=iso-8859-1>{MANY}</form>",
    "big5": f"<form action=/sent accept-charset=big5>{MANY.replace(BOX, '')}"
    "<input name=q id=box maxlength=2></form>",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/sent"):
            self.do_POST()
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(self.server.markup)

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.sent.put((self.path, self.command, body, self.headers.get("Content-Type", "")))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.sent = Queue()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def tab():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    flags = [
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        *("--no-proxy-server", "--disable-background-networking", "--disable-gpu"),
    ]
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=flags)
        yield browser.new_page()
        browser.close()


def same_boundary(url, method, body, content_type):
    kind, _, boundary = content_type.partition("; boundary=")
    return url, method, body.replace(boundary.encode(), b"B") if boundary else body, kind


@pytest.mark.parametrize("case", CASES)
def test_it_sends_what_chromium_sends(case, server, tab):
    origin = f"http://127.0.0.1:{server.server_port}"
    server.markup = f"<!doctype html>{CASES[case]}<meta charset=utf-8>".encode()
    tab.goto(origin + "/page?x=1")
    tab.evaluate("box.focus(); box.select()")
    tab.keyboard.insert_text(WORDS)
    tab.evaluate("if (window.pick) pick.value = 'b'; document.getElementById('go').click()")
    path, *rest = server.sent.get(timeout=20)

    [form] = read_forms(read_dom(server.markup, origin + "/page?x=1"))
    ours = fill(form, WORDS, ("g", "b"))
    assert same_boundary(ours.url, ours.method, ours.body or b"", ours.content_type) == (
        same_boundary(origin + path, *rest)
    )


def form_of(inside, attributes=""):
    return read_forms(read_dom(f"<form {attributes}>{inside}</form>", "http://shop.example/"))[0]


def test_some_forms_have_no_keyword_box():
    inside = "<input><input name=a readonly><input name=b disabled><input type=email name=c>"
    assert keyword_box(form_of(inside)) is None


def test_choices_leave_out_defaults_and_the_disabled():
    form = form_of(
        "<select name=a><option>1<option selected>2<option disabled>3<option>4<option>4</select>"
        "<select name=b disabled><option>1<option>2</select><select><option>1<option>2</select>"
    )
    assert choices(form) == {"a": ("1", "4")}


@pytest.mark.parametrize("attributes", ["action=javascript:go()", "method=dialog"])
def test_a_form_that_sends_nothing_has_no_url(attributes):
    assert fill(form_of(BOX, attributes), "a").url == ""

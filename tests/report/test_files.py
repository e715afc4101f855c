import errno
import os

import pytest

from deepsift import DeepsiftError, InputError
from deepsift.report.files import replacing


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(errno.ENOSPC, "No space"), DeepsiftError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failure_leaves_the_old_file_and_no_other(tmp_path, fault, raised):
    (path := tmp_path / "a.csv").write_text("old")
    with pytest.raises(raised), replacing(path) as file:
        file.write(b"new")
        raise fault
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_a_link_is_followed_and_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "a").touch(0o600)
    (link := tmp_path / "link").symlink_to(path)
    with replacing(link) as file:
        file.write(b"new")
    assert link.is_symlink() and path.read_text() == "new" and path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["", "missing/a.csv", "a" * 300, "pipe"])
def test_a_name_that_no_file_can_have_is_bad_input(tmp_path, name):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError), replacing(tmp_path / name):
        pass

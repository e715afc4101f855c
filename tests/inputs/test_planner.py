import pytest

from deepsift.errors import InputError
from deepsift.inputs.planner import read_planner


def test_an_export_is_sorted_by_volume_without_its_totals(save):
    rows = [
        ["Keyword", "Currency", "Segmentation", "Avg. monthly searches"],
        ["", "", "All", 99000],
        ["一比一复刻", "USD", "", ""],
        ["高仿手表", "USD", "", 500],
        ["replica watch", "USD", "", "12,100"],
        ["Total", "", "", "1.26E+04"],
    ]
    expected = [("replica watch", 12100), ("高仿手表", 500), ("一比一复刻", 0)]
    assert read_planner(save(rows)) == expected


def volume(write, cell):
    text = f"Keyword Stats\nMay 1, 2026\nKeyword\tAvg. monthly searches\nwatch\t{cell}\n"
    return read_planner(write(text.encode("utf-16")))[0][1]


@pytest.mark.parametrize(
    "cell",
    [
        "5000",
        "5000.0",
        "5.000",
        "5\xa0000",
        "5,000.00",
        "5K",
        "5.0E+03",
        "1K – 10K",
        "1 тыс. – 10 тыс.",
    ],
)
def test_spellings_of_a_volume(write, cell):
    assert volume(write, cell) == 5000


@pytest.mark.parametrize("cell", ["many", "1.5", "-20", "10-1"])
def test_a_bad_volume_is_named(write, cell):
    with pytest.raises(InputError, match=r"line 4: .* not a number of searches"):
        volume(write, cell)


@pytest.mark.parametrize("content", ["watch\n", "Keyword,Competition\nwatch,Low\n"])
def test_another_kind_of_file_is_refused(write, content):
    with pytest.raises(InputError, match="monthly searches"):
        read_planner(write(content))

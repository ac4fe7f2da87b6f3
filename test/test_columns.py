"""Tables as people save them."""

import random

import numpy as np
import pytest

from lotusim_xdyn import InputError
from lotusim_xdyn.formats import columns


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "table.csv").write_bytes(text.encode())
        return columns.read(tmp_path / "table.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "t,rpm\n0,-1.25\n0.5,1200.5\n",
        "\ufefft,rpm\r\n0,-1.25\r\n0.5,1200.5",
        "t,rpm\r0,-1.25\r0.5,1200.5\r",
        "T;RPM\n0;-1,250\n0,5;1200,5\n",
        "t;rpm\n0;−1,25\n0,5;1.200,5\n",
        "t;rpm\n0;-1,25\n0,5;1\u202f200,5\n",
        '"t","rpm"\n"0","-1,25"\n"0,5","1200,5"\n',
        't,rpm\n0,-1.25\n.5,"1,200.5"\n',
        "sep=;\nt;rpm\n0;-1.25\n5E-1;+1200.5\n",
        "t\trpm\t\n0\t-1.25\t\n\t\t\n0.5\t1200.5\t\n",
        "#   t     rpm\n  0.0   -1.25\n  0.5  1200.5\n",
        'Trial 3, "calm" day,\nYear,2024\n,\nt,rpm\n0,-1.25\n\n0.5,1200.5\n',
        "t,rpm\n# warm\n0,-1.25\n# note, 1\nt,rpm\n0.5,1200.5\n",
        ',note, t , rpm\n0,"a, b",0,-1.25\n1,"c\nd",0.5,1200.5\n',
    ],
)
def test_every_spelling_gives_the_same_numbers(read, text):
    table = read(text)
    assert (table["t"].tolist(), table["rpm"].tolist()) == ([0, 0.5], [-1.25, 1200.5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t;rpm\n0;1,250\n1;900\n", ":2: '1,250' .* ambiguous"),
        ("t;rpm\n0,5;1.250\n1;900\n", ":2: '1.250' .* ambiguous"),
        ("t,rpm\n0,1\n0,5,2,5\n", ":3: 4 values under 2 names"),
        ("t,rpm\n0,1\n1,\n", ":3: '' .* not a number"),
        ("t,rpm\n0,1\n1,inf\n", ":3: 'inf' .* not a number"),
        ("t,rpm\n0,1\n1,1_0\n", ":3: '1_0' .* not a number"),
        ("rpm,t\n0,1\n#DIV/0!,2\n", ":3: '#DIV/0!' .* not a number"),
        ("t,rpm\n[s],[rev/min]\n0,1\n", ":2: .* must be the header"),
        ("t,rpn\n0,1\n", ":1: .* did you mean 'rpn'"),
        ("rpm,rpm\n0,1\n", "2 columns"),
        ("0,1\n1,2\n", "expected a header"),
        ("", "expected a header"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)["rpm"]


def test_gaps_are_nan_on_request(read):
    gaps = np.isnan(read("t,a\n0,\n1,2\n2,NaN\n3\n").column("a", gaps=True))
    assert gaps.tolist() == [True, False, True, True]


def test_a_long_file_is_read_in_pieces_and_its_lines_counted(read, monkeypatch):
    monkeypatch.setattr(columns, "_BATCH", 50)
    text = "t,a\n" + "".join(f"{i},{i / 4}\n" for i in range(500))
    assert read(text)["a"].tolist() == [i / 4 for i in range(500)]
    with pytest.raises(InputError, match=":502: 'x'"):
        read(text + "1,x\n")["a"]


def test_any_text_is_read_or_refused(read):
    draw = random.Random(0)
    pieces = [*'a,;\t|"\n\n\r 01.-e#\x00[]', "\n1,2", "a,b\n", "٣"]
    for _ in range(500):
        try:
            assert np.isfinite(read("".join(draw.choices(pieces, k=draw.randrange(30))))["a"]).all()
        except InputError as error:
            assert "table.csv" in str(error)

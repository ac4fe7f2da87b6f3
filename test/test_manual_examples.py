import re

import pytest

from lotusim_xdyn import Simulation
from support import ROOT


@pytest.mark.parametrize("page", ["python.md", "sensors.md", "recording.md"])
def test_the_examples_run_without_a_warning_about_their_keys(page, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```(python|yaml)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    names = {}
    for language, text in blocks:
        if language == "python":
            exec(text, names)
        else:
            (tmp_path / "example.yml").write_text(text)
            Simulation.load("example.yml").step()
    assert blocks
    assert "is ignored" not in caplog.text

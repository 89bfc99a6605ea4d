"""Runs the commands in the examples' READMEs, as they are written."""

import re
import shlex
import shutil

import pytest

from devkit import ROOT


def recipes(example, folder):
    """Puts the example's files in `folder`, and returns the `posterity` commands of each block in its README."""
    source = ROOT / "examples" / example
    shutil.copy(source / "posterity.toml", folder)
    blocks = re.findall(r"```sh\n(.*?)```", (source / "README.md").read_text(), re.DOTALL)
    return [[shlex.split(line)[1:] for line in block.splitlines() if line.startswith("posterity ")] for block in blocks]


@pytest.mark.parametrize(
    ("example", "shown"),
    [("cookie-cats", r"gate_40 +45,489"), ("homepage", r"experiment +2,996"), ("olist", r"social +1,350")],
)
def test_public_data(example, shown, data, posterity, tmp_path):
    (commands,) = recipes(example, tmp_path)
    for file in (data / example).iterdir():
        (tmp_path / file.name).symlink_to(file)
    outputs = [posterity(*command).stdout for command in commands]
    assert re.search(shown, outputs[-1])


def test_ads(brokers, database_url, name, posterity, tmp_path):
    on_files, on_servers = recipes("ads", tmp_path)
    _, replayed, *_, chosen = (posterity(*command).stdout for command in on_files)
    assert re.search(r"ad-[123]", chosen)

    config = tmp_path / "posterity.toml"
    config.write_text(re.sub(r'^(name|topic) = "', rf'\1 = "{name}_', config.read_text(), flags=re.MULTILINE))
    *_, verified = (
        posterity(*(f"{name}_{word}" if "=" in word else word for word in command)).stdout for command in on_servers
    )
    assert re.search(r"digest \w{64}", replayed)[0] in verified

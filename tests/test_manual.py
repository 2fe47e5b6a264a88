"""Runs the manual's examples, page by page, on small versions of the files that they name."""

import re
import shlex
import shutil
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

import pytest
from PIL import Image

from panodepth.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK_PATTERN = re.compile(r"```(?P<language>sh|python)\n(?P<code>.*?)```", re.DOTALL)
COMMAND_PATTERN = re.compile(r"^panodepth .*", re.MULTILINE)
RELATIVE_LINK_PATTERN = re.compile(r"\]\((?P<path>[^)#:]*)(?:#(?P<anchor>[^)]*))?\)")
# These commands block, need other machines, or take minutes. Each has its own test.
PARSE_ONLY_PATTERN = re.compile(
    r"panodepth (view|experiment|learn)|--ray|SOURCES|frozen|tuned|adapted|--recipe large|distill"
)
# The default architecture at a fraction of the size. Commands use it in place of the bundled
# model, which the Python examples still load.
TINY_MODEL_PATH = ROOT / "tests/fixtures/v0_5_0/model.onnx"
# A command that matches a pattern gets these arguments too, which make it cheap.
EXTRA_ARGUMENTS = {
    r"panodepth render": "--count 2 --validation 0 --test 0 --frames 2 --height 16 --workers 1",
    r"panodepth train": "--steps 1 --batch-size 2",
    r"--recipe (spherefusion|ubotnet-)": "--height 64 --width 4",
    r"panodepth train(?!.*--recipe)|--recipe adapt": "--start tiny.onnx",
    r"panodepth (predict|evaluate)(?!.*--(model|predictions))": "--model tiny.onnx",
}


def list_code_blocks(page):
    """Return the language and the code of each block."""
    return CODE_BLOCK_PATTERN.findall(page.read_text())


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text().lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def run_command(line):
    """Check that `line` parses as the manual shows it, then run a cheap version of it."""
    _, command_name, *arguments = shlex.split(line.replace("SOURCES", ""), comments=True)
    parser = import_module(f"panodepth.cli.{command_name}").add_options(ArgumentParser())
    parser.parse_args(arguments)
    if PARSE_ONLY_PATTERN.search(line):
        return
    for pattern, extra_arguments in EXTRA_ARGUMENTS.items():
        if re.search(pattern, line):
            arguments += extra_arguments.split()
    assert main([command_name, *arguments]) == 0, line


@pytest.fixture
def example_inputs(tmp_path, monkeypatch, room_image, write_paired_dataset, write_video):
    """Change to a directory that holds the files which the examples name."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(TINY_MODEL_PATH, "tiny.onnx")
    rgb = room_image[::4, ::4].copy()
    Path("photos").mkdir()
    for name in "room.jpg", "hall.jpg", "photos/a.jpg":
        Image.fromarray(rgb).save(name)
    write_video("walk.mp4", [rgb] * 11)
    write_paired_dataset("rgb/{}.jpg", "depth/{}.png", scale=1000).rename("scans")
    write_paired_dataset("{}/x/color.jpg", "{}/x/depth.npy").rename("matterport3d")
    write_paired_dataset(
        "area_{}/pano/rgb/a_domain_rgb.png",
        "area_{}/pano/depth/a_domain_depth.png",
        scale=512,
        names=["1", "5a"],
    ).rename("stanford2d3d")


@pytest.mark.parametrize("page", list(filter(list_code_blocks, PAGES)), ids=lambda page: page.stem)
def test_examples_run(page, example_inputs, rendered_dataset):
    if page.stem != "rendering":  # That page renders `data` itself.
        shutil.copytree(rendered_dataset, "data", ignore=shutil.ignore_patterns("sheet.jpg"))
    namespace = {}
    for language, code in list_code_blocks(page):
        if language == "python":
            exec(code, namespace)
        for line in COMMAND_PATTERN.findall(code):
            run_command(line)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.stem)
def test_relative_links_resolve(page):
    for path, anchor in RELATIVE_LINK_PATTERN.findall(page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            assert anchor in list_anchors(target)

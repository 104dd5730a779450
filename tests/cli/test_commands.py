import io
import re
import shlex
import subprocess
import sys
import time

import pytest
from helpers import ROOT, command, encoded, objects, photo, until, write

from garmrec import progress
from garmrec.cli import main, parse
from garmrec.jobs import control

DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", path.read_text(encoding="utf-8"), re.S)


@pytest.mark.downloads
def test_recommend_prints_an_object_per_query_in_order(tmp_path, capsys):
    image = str(write(tmp_path / "jeans.png", encoded(photo("Jeans", "blue"))))
    arguments = [
        "--top",
        "t002",
        "--image",
        image,
        "--top",
        "t001",
        "--user",
        "sim-denim",
        "-k",
        "3",
    ]
    assert main(["recommend", *arguments, "--json", "--html", str(tmp_path / "page.html")]) == 0
    printed = objects(capsys.readouterr().out)
    assert [(o["query"], o["looks_like"]) for o in printed] == [
        ("t002", "top"),
        (image, "bottom"),
        ("t001", "top"),
    ]
    assert all(
        len(o[name]) == 3 for o in printed for name in ("sketches", "nearest", "ranked", "outfits")
    )
    assert {"bottom", "shoes", "score", "taste", "match"} <= set(printed[0]["outfits"][0])
    assert (tmp_path / "page.html").read_text(encoding="utf-8").count("Best outfits") == 3


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("recommend --top t001 --top nope --json", "no top with the id 'nope'"),
        ("recommend --top t001 --user nope", "no profile 'nope'"),
        ("recommend --top t001 -k 0", "k must be"),
        ("recommend --catalog nope --top t001", "no catalog named 'nope'"),
        ("recommend --catalog raw --top t001", "no trained model"),
        ("recommend --image nowhere.jpg", "nowhere.jpg: The file cannot be read"),
        ("recommend --top t001 --colour mauve", "There are: black, blue"),
        ("recommend --top t001 --set fhn.bits=16", "without training"),
        ("recommend", "Give a top"),
        ("import nowhere --name x", "no folder or file"),
        ("train raw --preset nope", "no preset"),
        ("train raw --epochs 0", "epochs"),
        ("train raw --models fhn", "first run must train all"),
        ("sweep raw nope", "no experiment"),
        ("activate ../x", "no run"),
        ("cancel sample", "nothing to cancel"),
        ("resume sample", "nothing to resume"),
    ],
)
def test_a_mistake_gets_one_plain_message(source, capsys, line, words):
    if "raw" in line:
        main(["import", str(source), "--name", "raw"])
        capsys.readouterr()
    assert main(line.split()) == 1
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines())) == ("", 1)
    assert words in err


def test_help_and_list_load_no_torch():
    script = (
        "import sys, contextlib; from garmrec.cli import main\n"
        "for what in ('catalogs', 'tops', 'users', 'runs'): assert main(['list', what, "
        "'--json']) == 0\n"
        "with contextlib.suppress(SystemExit): main(['--help'])\n"
        "assert not {'torch', 'streamlit'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_detach_prints_the_runs_id(tiny):
    run = command(
        "train", "tiny", "--preset=quick", "--epochs=1", "--detach", "--activate"
    ).stdout.strip()
    control.wait(run)
    listed = objects(command("list", "runs", "--catalog", "tiny", "--json").stdout)
    assert [(r["id"], r["state"], r["active"]) for r in listed] == [
        (run, "done", True),
        (tiny.run_id, "done", False),
    ]


def test_every_documented_command_parses():
    lines = [
        line
        for path in DOCS
        for block in blocks(path, "sh")
        for line in block.replace("\\\n", " ").splitlines()
    ]
    commands = [shlex.split(part, comments=True) for line in lines for part in line.split("&&")]
    ours = [words[1:] for words in commands if words[:1] == ["garmrec"]]
    assert len(ours) > 25
    assert all(parse(words) for words in ours)


def test_the_documented_tour_runs(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my-range").symlink_to(source)
    write(tmp_path / "jumper.jpg", encoded(photo()))
    for line in blocks(ROOT / "docs" / "commands.md", "sh")[0].splitlines():
        assert main(shlex.split(line, comments=True)[1:]) == 0, line
    for path in (DOCS[0], ROOT / "docs" / "commands.md"):
        exec(blocks(path, "python")[0], {})


def test_the_docs_links_lead_somewhere():
    for path in DOCS:
        for target in re.findall(r"\]\((?!http)([^)#]+)", path.read_text(encoding="utf-8")):
            assert (path.parent / target).exists(), f"{path.name}: {target}"


@pytest.mark.parametrize("terminal", [True, False])
def test_a_silent_wait_shows_a_clock_in_a_terminal_only(monkeypatch, terminal):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    with progress.terminal():
        until(lambda: "Working" in screen.getvalue()) if terminal else time.sleep(1.5)
    assert bool(screen.getvalue()) == terminal


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("nope", "nope"),
        ("recommend --top t001 -k many", "many"),
        ("recommend --top t001 --set popularity", "NAME=VALUE"),
        ("import source", "--name"),
        ("evaluate sample --split train", "valid"),
        ("--port 70000", "65536"),
    ],
)
def test_wrong_words_get_one_line_and_the_way_to_help(capsys, line, words):
    assert main(line.split()) == 2
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines())) == ("", 1)
    assert words in err and "--help" in err


def test_every_option_in_the_manual_is_in_its_commands_help(capsys):
    manual = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    usages = re.findall(r"^\| `(?:garmrec \[)?([a-z-]+)[] ](.*?)`[ ,]", manual, re.M)
    assert len(usages) > 12
    for name, usage in usages:
        if name.startswith("-"):  # a filter
            continue
        assert main([name, "--help"]) == 0
        offered = re.findall(r"--?[a-z][a-z-]*", capsys.readouterr().out)
        assert set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", usage)) <= set(offered), name

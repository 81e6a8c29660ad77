"""`cyclone test` on what Moodle, Canvas and GitHub Classroom hand out, and the files that it writes."""

import csv
import io
import json
import os
import unicodedata
import zipfile
from pathlib import Path

import pytest
from rich.cells import cell_len

from cyclone_py import limits
from cyclone_py.grading.archives import folder_entries, zip_entries
from cyclone_py.grading.letters import letter_names
from cyclone_py.grading.students import Roster, Submission
from tests.support import cyclone, write

RIGHT = "graph G { const int N = 1; int x = 0; start node A {} node B {} edge { A -> B assign x = N; } }"
WRONG = RIGHT.replace("x = N", "x = 2")
CHECKS = """check small worth 1.5 expect none { invariant small { x <= 1; } goal { check upto 3 } }
check arrives worth 2 expect found { goal { check for 1 reach (B) } }"""


def zipped(files, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def unpacked(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def roster_of(entries, pattern=None):
    """Each student, with the file that is marked or the reason why none is."""
    roster = Roster(pattern, has_checks=True)
    roster.add_class(entries)
    return [(each.student, each.source.name if each.source else each.problem) for each in roster.submissions]


def from_zip(data, pattern=None):
    return roster_of(zip_entries("class.zip", io.BytesIO(data)), pattern)


def moodle(student, number, file):
    return f"{student}_{number}_assignsubmission_file/{file}"


MOODLE = {
    moodle(". Single", 1, "lab.cyc"): RIGHT,
    moodle("Empty", 2, ""): "",
    moodle("Litter", 3, ".DS_Store"): "x",
    moodle("Nested", 4, "lab.zip"): zipped({"in/more.zip": zipped({"lab.cyc": RIGHT}), "__MACOSX/._a.cyc": "x"}),
    moodle("No Ending", 5, "lab"): "// mine\n" + RIGHT,
    moodle("No Ending", 5, "notes.txt"): "I changed graph G { a little }",
    moodle("Paper", 6, "lab.pdf"): "%PDF",
    "Paper_6_assignsubmission_onlinetext/onlinetext.html": "<p>see the PDF</p>",
    moodle("Twice", 7, "draft.cyc"): WRONG,
    moodle("Twice", 7, "lab.cyc"): RIGHT,
    moodle("Twice", 8, "copy.cyc"): WRONG,
    moodle("Twice", 8, "lab.CYC"): WRONG,
    "Unfoldered_9_assignsubmission_file_lab.cyc": " \n",
    moodle("\u738b\u5c0f\u660e", 10, "lab.cyc.txt"): RIGHT.encode("utf-16"),
    "__MACOSX/Empty_2_assignsubmission_file/._lab.cyc": "x",
}
MOODLE_ROWS = [
    (". Single", "lab.cyc"),
    ("Empty", "no file was handed in"),
    ("Litter", "no file was handed in"),
    ("Nested", "lab.zip/in/more.zip/lab.cyc"),
    ("No Ending", "lab"),
    ("Paper", "no spec, only lab.pdf, onlinetext.html"),
    ("Twice", "2 specs (draft.cyc, lab.cyc); --pattern chooses one"),
    ("Twice", "copy.cyc"),
    ("Unfoldered", "no spec, only lab.cyc (empty)"),
    ("\u738b\u5c0f\u660e", "lab.cyc.txt"),
]
CANVAS = {
    "doejane_LATE_101_5001_lab_1-2.cyc": RIGHT,
    "doejane_LATE_101_5002_report.pdf": "%PDF",
    "poeann_103_text.html": "<p>later</p>",
    "roerich_102_5003_lab.zip": zipped({"lab.txt": RIGHT}),
}
CANVAS_ROWS = [("doejane", "lab_1-2.cyc"), ("poeann", "no spec, only text.html"), ("roerich", "lab.zip/lab.txt")]
CLASSROOM = {
    "lab-submissions/lab-one/.git/old.cyc": WRONG,
    "lab-submissions/lab-one/LICENSE": "Permission is granted",
    "lab-submissions/lab-one/src/lab.cyc": RIGHT,
    "lab-submissions/lab-two/README.md": RIGHT,
}
CLASSROOM_ROWS = [("one", "src/lab.cyc"), ("two", "no spec, only README.md")]
FLAT = {"a.cyc": RIGHT, "a.pdf": "%PDF", "b.docx": "PK", "c.txt": RIGHT, "d.zip": zipped({"x": RIGHT}), "marks.csv": ""}
FLAT_ROWS = [("a", "a.cyc"), ("b", "no spec, only b.docx"), ("c", "c.txt"), ("d", "d.zip/x")]


@pytest.mark.parametrize("around", ["", "download/week 1/"])
@pytest.mark.parametrize(
    ("files", "rows"), [(MOODLE, MOODLE_ROWS), (CANVAS, CANVAS_ROWS), (CLASSROOM, CLASSROOM_ROWS), (FLAT, FLAT_ROWS)]
)
def test_every_student_has_one_row(files, rows, around):
    files = {around + name: content for name, content in files.items()}
    assert from_zip(zipped(files)) == rows
    assert roster_of(folder_entries(unpacked("class", files))) == rows


def test_a_readme_beside_the_class_or_a_class_of_one_hides_nobody():
    assert from_zip(zipped({"README.md": "", **{f"all/{name}": text for name, text in MOODLE.items()}})) == MOODLE_ROWS
    assert from_zip(zipped(dict(list(CLASSROOM.items())[:3]))) == CLASSROOM_ROWS[:1]


def test_a_pattern_chooses_only_among_several():
    data = zipped({"a/Lab1.cyc": RIGHT, "a/old/lab2.cyc": WRONG, "b/mine.cyc": RIGHT})
    assert from_zip(data, "lab1*") == [("a", "Lab1.cyc"), ("b", "mine.cyc")]
    assert from_zip(data, "old/*")[0] == ("a", "old/lab2.cyc")
    assert from_zip(data, "lab*")[0] == ("a", "2 specs (Lab1.cyc, old/lab2.cyc) match 'lab*'")
    assert from_zip(data, "x")[0] == ("a", "2 specs (Lab1.cyc, old/lab2.cyc), and none matches 'x'")


def test_names_from_macos_and_windows_are_read():
    decomposed = unicodedata.normalize("NFD", "Zo\xeb").encode()
    data = zipped({"?????/lab.cyc": RIGHT, "b\\lab.cyc": RIGHT, "../../c/lab.cyc": RIGHT}).replace(b"?????", decomposed)
    assert from_zip(data) == [("Zo\xeb", "lab.cyc"), ("b", "lab.cyc"), ("c", "lab.cyc")]


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth > 1 else {"lab.cyc": RIGHT})


def with_password():
    data = bytearray(zipped({"lab.cyc": RIGHT}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


BAD_ZIPS = {
    "damaged, or is not a zip": lambda: b"PK",
    "it is damaged": lambda: zipped({"lab.cyc": RIGHT}, zipfile.ZIP_STORED).replace(b"start", b"stark"),
    "password": with_password,
    "other than deflate": lambda: zipped({"lab.cyc": RIGHT}, zipfile.ZIP_BZIP2),
    "nest deeper than the limit": lambda: nested(limits.ZIP_DEPTH + 1),
    "limit of 10,000 files": lambda: zipped(dict.fromkeys(map(str, range(limits.STUDENT_FILES + 1)), "")),
    "limit of 4,000,000 bytes": lambda: zipped({"lab.cyc": " " * (limits.FILE_BYTES + 1)}),
    "limit of 100,000,000 bytes": lambda: zipped({f"{i}.cyc": " " * limits.FILE_BYTES for i in range(26)}),
}


@pytest.mark.parametrize("reason", BAD_ZIPS)
def test_a_bad_zip_costs_only_its_own_row(reason):
    bad, good = from_zip(zipped({"a/lab.zip": BAD_ZIPS[reason](), "b/lab.zip": nested(limits.ZIP_DEPTH)}))
    assert reason in bad[1] and good[1].endswith("in.zip/lab.cyc")


@pytest.mark.parametrize("limit", ["CLASS_FILES", "CLASS_CHARACTERS"])
def test_a_class_past_its_limit_is_refused(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(OSError, match="limit of 1 "):
        from_zip(zipped(CANVAS))


@pytest.mark.skipif(os.name != "posix", reason="needs links and named pipes")
def test_a_students_link_or_pipe_is_not_read():
    unpacked("class", {"a/": "", "b/": ""})
    Path("class/a/lab.cyc").symlink_to(write("solution.cyc", RIGHT).resolve())
    os.mkfifo("class/b/lab.cyc")
    assert roster_of(folder_entries("class")) == [
        ("a", "cannot read lab.cyc: it is a link"),
        ("b", "cannot read lab.cyc: it is not a plain file"),
    ]


def test_feedback_files_have_safe_names_that_differ():
    students = ["../up", "a/b", "a\\b", "Ann", "ann", "Ann (2)", "NUL", "", "\xe9", "e\u0301", "\u738b" * 300]
    assert letter_names([Submission(each, "", None) for each in students]) == [
        "_up.txt", "a_b.txt", "a_b (2).txt", "Ann.txt", "ann (2).txt", "Ann (2) (2).txt", "_NUL.txt", "_.txt",
        "\xe9.txt", "e\u0301 (2).txt", "\u738b" * 50 + ".txt",
    ]  # fmt: skip


def grade(*arguments):
    return cyclone("test", *arguments, "--checks", write("lab.checks", CHECKS))


def test_one_run_writes_every_output_and_nothing_else():
    Path("class.zip").write_bytes(zipped(MOODLE | {moodle("=" + "\u738b" * 60, 11, "x" * 90 + ".cyc"): WRONG}))
    run = grade("class.zip", "--pattern", "lab*", "-o", "marks.json", "--gradebook", "book.csv", "--feedback", "out")
    assert run.returncode == 1 and "5 of 11 passed" in run.stdout
    assert max(map(cell_len, run.stdout.splitlines())) <= 80
    assert sorted(os.listdir()) == ["book.csv", "class.zip", "lab.checks", "marks.json", "out"]

    book = {row["id"]: row for row in csv.DictReader(io.StringIO(Path("book.csv").read_text("utf-8-sig")))}
    assert list(book["8"].values())[:7] == ["Twice", "8", "2", "3.5", "fail", "0", "2"]
    assert (book["6"]["file"], book["6"]["note"]) == ("", "no spec, only lab.pdf, onlinetext.html")
    assert book["11"]["student"].startswith("'=")

    students = {each["id"]: each for each in map(json.loads, Path("marks.json").read_text().splitlines())}
    assert {number: str(each["points"]) for number, each in students.items()} == {
        number: row["points"] for number, row in book.items()
    }
    assert [each["status"] for each in students["8"]["checks"]] == ["fail", "pass"]
    assert "<- small" in students["8"]["checks"][0]["details"]

    assert len(os.listdir("out")) == len(book) == 11
    assert "small breaks at step 1" in Path("out/Twice_8.txt").read_text()
    assert "Nothing was marked: no file was handed in" in Path("out/Empty_2.txt").read_text()


def test_gradescope_takes_the_folder_as_one_students():
    unpacked("submission", {"lab.cyc": WRONG, "report.pdf": "%PDF"})
    results = json.loads(grade("submission", "--format", "gradescope").stdout)
    assert results["score"] == 2 and "lab.cyc" in results["output"]
    assert [(each["name"], each["score"], each["max_score"], each["status"]) for each in results["tests"]] == [
        ("small", 0, 1.5, "failed"),
        ("arrives", 2, 2, "passed"),
    ]
    os.remove("submission/lab.cyc")
    results = json.loads(grade("submission", "--format", "gradescope").stdout)
    assert results["score"] == 0 and "only report.pdf" in results["output"]


def test_a_define_reaches_every_submission():
    assert json.loads(grade(write("a.cyc", RIGHT), "-D", "N=2", "--json").stdout)["result"] == "fail"


def test_a_folder_that_holds_only_the_download_is_the_class():
    assert "2 of 3 passed" in grade(unpacked("downloads", {"submissions.zip": zipped(CANVAS)})).stdout


def test_a_students_files_may_be_named_one_by_one():
    lines = grade(*sorted(Path(unpacked("class", CANVAS)).iterdir()), "--json").stdout.splitlines()
    assert [json.loads(each)["student"] for each in lines] == ["doejane", "poeann", "roerich"]


@pytest.mark.parametrize(
    "output",
    [
        ("-o", "class/a.txt"),
        ("-o", "class/b/notes.txt"),
        ("--gradebook", "class/b/data.csv"),
        ("--gradebook", "book.xlsx"),
        ("--gradebook", "same.csv", "-o", "same.csv"),
        ("--feedback", "class/b"),
        ("--feedback", "kept"),
    ],
)
def test_no_output_takes_the_place_of_another_file(output):
    unpacked(".", {"class/a.txt": RIGHT, "class/b/notes.txt": "x", "class/b/data.csv": "x", "kept/a.txt": "mine"})
    write("lab.checks", CHECKS)
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert grade("class", *output).returncode == 2
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_a_second_run_replaces_its_own_outputs_and_takes_none_for_a_student():
    write("class/a.cyc", RIGHT)
    runs = [grade("class", "-o", "class/marks.txt", "--gradebook", "class/book.csv", "--feedback", "out") for _ in "12"]
    assert runs[0].stdout == runs[1].stdout and runs[1].returncode == 0


def test_without_checks_the_output_says_what_a_pass_means():
    spec = "// expect: found\n" + RIGHT[:-1] + "goal { check for 1 } }"
    unpacked("suite", {"deep/a.cyc": spec, "deep/b.cyc": spec, "notes.md": "x"})
    run = cyclone("test", "suite")
    assert run.returncode == 0 and "2 of 2 passed" in run.stdout and "notes.md" in run.stdout
    assert "its own '// expect:' comment" in run.stdout
    assert "its own '// expect:' comment" in cyclone("test", "suite", "--format", "csv").stderr
    write("suite/deep/empty.cyc", "")
    assert "2 of 3 passed" in cyclone("test", "suite").stdout

import gzip
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.datasets import InputError
from multibio.datasets.tables import body as table_body
from multibio.datasets.tables.table import read_table, write_table

CLEAN = "probe,reference,score\n007,Zoë A,0.5\n7,b,-1.25\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")

VARIANTS = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "semicolons": SEMICOLONS,
    "semicolons with points": CLEAN.replace(",", ";"),
    "separator hint": "sep=;\n" + SEMICOLONS,
    "tabs with decimal commas": SEMICOLONS.replace(";", "\t"),
    "quoted decimal commas": 'probe,reference,score\n"007","Zoë A","0,5"\n7,b,"-1,25"\n',
    "header case and spaces": " Probe , REFERENCE,Score \n 007 , Zoë A, 0.5\n7 ,b, −1.25 \n",
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n\n , ,\n"),
    "rows of spaces": CLEAN.replace("\n", "\n , , \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "row index": ",probe,reference,score\n0,007,Zoë A,0.5\n1,7,b,-1.25\n",
    "title": "Scores; first run\n\n" + CLEAN,
    "padded title": "Scores, May, site 2;;\nExported;2024-05-01;\n;;\n" + SEMICOLONS,
    "remark": "# made by a, b, c\n" + CLEAN,
}


@pytest.mark.parametrize("expect", [(), ("probe", "reference")])
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_table_reads_the_same_however_it_was_saved(variant, expect):
    table = read_table(VARIANTS[variant].encode(), expect=expect)
    assert [column.lower() for column in table.columns] == ["probe", "reference", "score"]
    assert table.text("probe") == ["007", "7"]
    assert table.text("reference") == ["Zoë A", "b"]
    assert table.numbers("score").tolist() == [0.5, -1.25]


@pytest.mark.parametrize("text", ["2\n1.5 2 \n 3   4\n", "1,5;2\n3;4\n", "1.5,2\n3,4\n", "1,5\t2\n3\t4\n"])
def test_numbers_need_no_header(text):
    table = read_table(text.encode())
    assert not table.has_header
    assert [table.numbers(column).tolist() for column in table.columns] == [[1.5, 3], [2, 4]]


def test_a_long_gzipped_file_keeps_its_rows_and_lines(tmp_path):
    rows = [f"p{n % 3}{' ' * (n % 2)},{n}" for n in range(20_000)]
    rows[700:700] = ["", '"two\nlines",0']
    path = tmp_path / "scores.csv.gz"
    path.write_bytes(gzip.compress("\n".join(["name,score", *rows, "p0,oops"]).encode()))
    table = read_table(path)
    indices, names = table.labels("name")
    assert names == ["p0", "p1", "p2", "two\nlines"]
    assert [names[index] for index in indices] == table.text("name")
    with pytest.raises(
        InputError, match=r"scores.csv.gz, line 20005: 'oops' in column score is not a number"
    ):
        table.numbers("score")


@pytest.mark.parametrize("gap", ["", "NA", "nan", "#N/A", " "])
def test_a_missing_number_is_nan_only_on_request(gap):
    table = read_table(f"name,score\na,1\nb,{gap}\n".encode())
    np.testing.assert_array_equal(table.numbers("score", missing=True), [1, np.nan])
    with pytest.raises(InputError, match="line 3"):
        table.numbers("score")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;b\n1,234;x\n", [1.234]),
        ("a;b\n1.234;x\n0.5;x\n", [1.234, 0.5]),
        ("a;b\n1.234,5;x\n1 000;x\n", [1234.5, 1000]),
        ('a,b\n"1,234,567",x\n1e3,x\n', [1234567, 1000]),
    ],
)
def test_separators_are_read_where_they_leave_no_doubt(text, expected):
    assert read_table(text.encode()).numbers("a").tolist() == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"a,b\n\xe9,1\n", "UTF-8"),
        ("a,b\n1,2\n".encode("utf-16"), "UTF-8"),
        ("a,b\n1,2\n".encode("utf-16-le"), "UTF-8"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0)[:-9], "cut short"),
        (b"PK\3\4\x14\0", "a zip archive or a workbook"),
        (b"a,A\n1,2\n", "2 columns are named 'a'"),
        (b"b,c\n1,2\n", "no column 'a'; its columns are b, c"),
        (b"a,b\n1,2\n1,2\n0,5,2\n1,2\n1,2\n", "line 4: 3 cells"),
        (b"a,b\n1,0,5\n2,0,7\n", "line 2: 3 cells"),
        (b'a,b\n1,"x\n2,y\n3,z\n', "quote"),
        (b'a,b\n"1,234",x\n', "line 2: '1,234' in column a can be read in two ways"),
        (b"a;b\n1.234;0,5\n", "two ways"),
        (b"a,b\n1_0,x\n", "'1_0' in column a is not a number"),
    ],
)
def test_a_bad_table_names_the_file_and_the_cause(content, message):
    with pytest.raises(InputError, match=f"t.csv.*{message}"):
        read_table(content, "t.csv", expect=("a", "b")).numbers("a")


def test_a_file_past_the_limits_is_refused():
    with pytest.raises(InputError, match="not a table"):
        read_table(gzip.compress(b"1" * 2**22))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_table(gzip.compress(b"1,2\n" * 2**19), max_bytes=2**20)


def written(header, rows):
    file = io.StringIO(newline="")
    write_table(file, header, rows)
    return file.getvalue()


def test_a_formula_stays_text_and_a_number_stays_a_number():
    rows = iter([["=1+1", -1.5], ["@a", "-2.50"], ["-a", None], ["+x", np.nan], ["a,b", np.float32(0.5)]])
    assert written(["=a", "b"], rows) == "'=a,b\n'=1+1,-1.5\n'@a,-2.50\n'-a,\n'+x,\n\"a,b\",0.5\n"


@given(st.lists(st.tuples(st.text("a0=+-@'\",; \n\té").map(str.strip), st.floats(allow_nan=False))))
def test_what_is_written_reads_back(rows):
    table = read_table(written(["name", "score"], rows).encode(), expect=("name", "score"))
    assert list(zip(table.text("name"), table.numbers("score"), strict=True)) == rows


@given(
    st.sampled_from(",; \t"),
    st.lists(st.lists(st.sampled_from(["a", "é", "1.5", "", " ", " b"]), min_size=2, max_size=3), max_size=4),
)
def test_even_rows_are_cut_as_the_parser_cuts_them(delimiter, rows):
    def cut(last):
        text = "".join(delimiter.join(row) + "\n" for row in [*rows, [last, "y", "z"]])
        try:
            [(lines, columns)] = table_body.cut_blocks(iter([text]), delimiter, 3, 0, "t")
        except InputError as error:
            return str(error)
        return lines.tolist(), [[*map(str.strip, column.split(table_body.JOIN))] for column in columns]

    assert cut("x") == cut('"x"')


@given(st.text('a1,;."\t \n#', max_size=30))
def test_any_text_gives_a_table_or_a_clear_error(text):
    try:
        table = read_table(text.encode())
    except InputError:
        return
    assert all(len(table.text(column)) == len(table) for column in table.columns)


def test_the_nist_scores_read_in_full(data):
    table = read_table(data / "scores/bssr1.csv.gz")
    assert (len(table), table.numbers("genuine").sum(), len(table.labels("probe")[1])) == (517**2, 517, 517)

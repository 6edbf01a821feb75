from diffproof.render.table import table


def test_figures_align_right_and_wide_letters_count_twice():
    assert table(["File", "Lines"], [["漢字.py", 5], ["a\nb", "1,200"]]).split("\n") == [
        "File     Lines",
        "漢字.py      5",
        r"a\nb     1,200",
    ]


def test_the_last_column_wraps_under_itself():
    lines = table([], [["ty", "word " * 8 + "end"]], width=30).split("\n")
    assert lines == ["ty  word word word word word", "    word word word end"]


def test_a_table_may_be_empty():
    assert table(["Name", "State"], []) == "Name  State"
    assert table([], []) == ""

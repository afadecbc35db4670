"""The tab that shows context.xml."""


def test_the_faulty_line_of_a_broken_file_is_in_view(operator, site):
    site.write_body("<!-- a remark -->\n" * 200 + '<Target name="A&B"/>')
    operator.start()
    operator.choose("Show context.xml")
    view = operator.window.tabs.currentWidget().view
    assert "A&B" in view.textCursor().block().text()
    operator.until(lambda: view.viewport().rect().contains(view.cursorRect().center()))

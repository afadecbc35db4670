import base64
import io

import pytest
from PIL import Image

from admin_gui.packages.scan.icons import read_icon
from admin_gui.sdk import AdminError
from tests.packages.sources import target

RED = (255, 0, 0, 255)


def picture(size=(16, 16), kind="PNG"):
    data = io.BytesIO()
    Image.new("RGB", size, "red").save(data, kind)
    return data.getvalue()


def opened(found):
    assert found.types[0].icon_problem == ""
    return Image.open(io.BytesIO(base64.b64decode(found.types[0].icon)))


@pytest.mark.parametrize(
    "name", ["Audit.png", "Audit.gif", "pack/Audit.png", "pack/inner/Audit.gif"]
)
def test_an_icon_is_found_beside_the_package_or_the_module(scan, write, tmp_path, name):
    write("pack/__init__.py", "")
    write("pack/inner/audit.py", target())
    (tmp_path / name).write_bytes(picture(kind=name[-3:]))
    icon = opened(scan(tmp_path / "pack"))
    assert (icon.format, icon.size, icon.getpixel((0, 0))) == ("PNG", (16, 16), RED)


def test_an_icon_is_found_anywhere_inside_an_archive(scan, archive):
    assert opened(
        scan(archive("a.zip", {"audit.py": target(), "icons/Audit.png": picture()}))
    ).size == (16, 16)


@pytest.mark.parametrize(("size", "side"), [((1, 1), 16), ((32, 32), 32), ((500, 250), 64)])
def test_another_size_becomes_a_square_without_stretching(tmp_path, size, side):
    (tmp_path / "a.png").write_bytes(picture(size))
    icon = Image.open(io.BytesIO(read_icon(tmp_path / "a.png")))
    assert icon.size == (side, side)
    assert icon.getpixel((side // 2, side // 2)) == RED
    assert (icon.getpixel((0, 0))[3] == 0) == (size[0] != size[1])


@pytest.mark.parametrize(
    ("data", "words"),
    [
        pytest.param(picture()[:50], "cannot be read", id="cut short"),
        pytest.param(picture(kind="JPEG"), "cannot be read", id="jpeg"),
        pytest.param(picture((3000, 1)), "limit of 2048", id="wide"),
        pytest.param(picture() + bytes(2**22), "4 MB", id="long"),
    ],
)
def test_an_unfit_image_is_refused(tmp_path, data, words):
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(AdminError, match=words):
        read_icon(tmp_path / "a.png")


def test_a_missing_or_broken_icon_is_a_problem_and_the_type_stays(scan, write):
    write("Broken.png", "text")
    broken, bare = scan(write("pack.py", target("Broken") + target("Bare"))).types
    assert (broken.icon, broken.icon_problem) == (
        "",
        "Broken.png cannot be read as a PNG or GIF image.",
    )
    assert "no Bare.png or Bare.gif" in bare.icon_problem

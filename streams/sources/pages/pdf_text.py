"""The text of a PDF's page that its reader can see."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self

if TYPE_CHECKING:
    from pypdf import PageObject

_INVISIBLE_MODES = (3, 7)
_WHITE = {b"g": [1], b"rg": [1, 1, 1], b"k": [0, 0, 0, 0]}
_FILLS = (b"f", b"F", b"f*", b"B", b"B*", b"b", b"b*")
_UNFILLED = (b"n", b"S", b"s")
_TRACES = (b"m", b"l", b"c", b"v", b"y")
_SHOWS = (b"Tj", b"TJ", b"'", b'"')
_UNIT_SQUARE = [0, 0, 1, 0, 0, 1, 1, 1]
_MARGIN = 6  # points, as a line's start may lie just outside what is behind it
_MOST_GROUNDS = 200  # past these the whole page counts as painted

Point = tuple[float, float]


class _Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, points: list[Point]) -> Self:
        xs, ys = zip(*points, strict=True)
        return cls(min(xs), min(ys), max(xs), max(ys))

    def holds(self, point: Point, margin: float = _MARGIN) -> bool:
        x, y = point
        across = self.left - margin <= x <= self.right + margin
        return across and self.bottom - margin <= y <= self.top + margin


def visible_text(page: "PageObject") -> str:
    """Without text that is off the page, or is white or invisible with nothing behind it.

    A scan's text is invisible too, at the place of its picture.
    """
    survey = _Survey(page)
    text = page.extract_text(
        visitor_operand_before=survey.before, visitor_operand_after=survey.after
    )
    if not (hidden := survey.hidden()) or (content := page.get_contents()) is None:
        return text
    from pypdf.generic import NameObject

    content.operations = [one for n, one in enumerate(content.operations) if n not in hidden]
    page[NameObject("/Contents")] = content
    return page.extract_text()


class _Survey:
    """Follows a page's operations, to learn where its pictures, fills and doubtful text lie."""

    def __init__(self, page: "PageObject") -> None:
        self._page = page
        self._sheet = _Box.around(_points([*map(float, page.mediabox)], [1, 0, 0, 1, 0, 0]))
        self._number, self._depth = -1, 0  # a form's operations are not the page's own
        self._invisible = self._white = False
        self._saved: list[tuple[bool, bool]] = []
        self._path: list[Point] = []
        self._pictures: list[_Box] = []
        self._fills: list[_Box] = []
        self._doubtful: dict[int, tuple[Point, bool]] = {}  # where, and whether it is invisible
        self._off_page: set[int] = set()

    def hidden(self) -> set[int]:
        """The numbers of the operations that show text which nobody sees."""
        painted = self._pictures + self._fills

        def has_ground(point: Point, invisible: bool) -> bool:
            grounds = self._pictures if invisible else painted
            return len(grounds) > _MOST_GROUNDS or any(box.holds(point) for box in grounds)

        return self._off_page | {n for n, one in self._doubtful.items() if not has_ground(*one)}

    def before(self, operator: bytes, operands: Any, matrix: Any, _: Any) -> None:
        if not self._depth:
            self._number += 1
            self._set_state(operator, operands)
            self._paint(operator, operands, matrix)
        self._depth += operator == b"Do"

    def after(self, operator: bytes, _: Any, matrix: Any, text_matrix: Any) -> None:
        self._depth -= operator == b"Do"
        if operator in _SHOWS and not self._depth:
            (start,) = _points(text_matrix[4:], matrix)
            if not self._sheet.holds(start, margin=10 * _MARGIN):
                self._off_page.add(self._number)
            elif self._invisible or self._white:
                self._doubtful[self._number] = start, self._invisible

    def _set_state(self, operator: bytes, operands: Any) -> None:
        if operator == b"q":
            self._saved.append((self._invisible, self._white))
        elif operator == b"Q" and self._saved:
            self._invisible, self._white = self._saved.pop()
        elif operator == b"Tr":
            self._invisible = operands[0] in _INVISIBLE_MODES
        elif operator in (*_WHITE, b"sc", b"scn"):
            self._white = operands in (_WHITE.get(operator), _WHITE[b"rg"])

    def _paint(self, operator: bytes, operands: Any, matrix: Any) -> None:
        if operator == b"re":
            x, y, wide, high = operands[:4]
            self._path += _points([x, y, x + wide, y, x, y + high, x + wide, y + high], matrix)
        elif operator in _TRACES:
            self._path += _points(operands, matrix)
        elif operator in (*_FILLS, *_UNFILLED):
            if self._path and operator in _FILLS and not self._white:
                self._fills.append(_Box.around(self._path))
            self._path = []
        elif operator == b"INLINE IMAGE" or (operator == b"Do" and self._is_image(operands[0])):
            self._pictures.append(_Box.around(_points(_UNIT_SQUARE, matrix)))
        elif operator in (b"Do", b"sh"):  # a form or a gradient, which may reach anywhere
            self._pictures.append(self._sheet)

    def _is_image(self, name: str) -> bool:
        page: Any = self._page
        try:
            return bool(page["/Resources"]["/XObject"][name]["/Subtype"] == "/Image")
        except KeyError:
            return False


def _points(numbers: Any, matrix: Any) -> list[Point]:
    """Pairs of numbers, as places on the page."""
    a, b, c, d, e, f = matrix
    pairs = zip(numbers[::2], numbers[1::2], strict=False)
    return [(a * x + c * y + e, b * x + d * y + f) for x, y in pairs]

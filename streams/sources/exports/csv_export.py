"""Reads a DiscordChatExporter CSV file as a stream. It has no message ids and no reply links."""

import csv
import io
import re
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import BinaryIO, TextIO

from quarkmind.model.chat.events import Place
from quarkmind.model.errors import InputError
from quarkmind.model.record import LONGEST_MESSAGE
from quarkmind.streams.sources.exports.dates import DateOrder, order_shown, read_date
from quarkmind.streams.sources.exports.spool import NO_SERVER, Exported, NotAnExport

_NEEDED = {"author", "date", "content"}
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30  # lines
_LONGEST_LINE = 1_000_000
# The exporter names a file "Server - Category - channel [id]". It adds a range of dates or a part,
# and people add more, after which only a number as long as Discord's ids is surely one.
_FILE_NAME = re.compile(
    r"(?P<title>.*)\[(?P<id>\d{15,20}(?=\])|\d+(?=\](?: ?\(.*\)| ?\[part .*| - \w+)*$))\]",
    re.IGNORECASE,
)
_PART = re.compile(r" ?(\[part \d+.*|\(.*\))$", re.IGNORECASE)
# What the exporter writes in place of a notice. A boost, an embed or a sticker leaves nothing.
_NOTICE = re.compile(
    r"|(Joined the server|Pinned a message|Started a thread|Left the group"
    r"|(Added|Removed) a recipient"
    r"|Started a call( that lasted [\d,]+ minutes)?|Changed the channel (icon|name))\."
    r"|Changed the channel name: .+"
)
_GROUP_NOTICE = re.compile(r"(Added .+ to|Removed .+ from) the group\.")


def read_csv_export(file: BinaryIO, path: Path, order: DateOrder | None) -> Iterator[Exported]:
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    server, server_name, place = _place(path)
    try:
        order = order or order_shown(row["date"] for _, row in _rows(text, path))
        for line, row in _rows(text, path):
            try:
                message = _convert(row, server, place, order)
            except ValueError as cause:
                raise InputError(path, f"line {line}: {cause}") from None
            if not _is_notice(message):
                yield message._replace(server_name=server_name)
    except UnicodeDecodeError:
        raise InputError(path, "it is not UTF-8 text; save it as CSV UTF-8") from None
    finally:
        if not file.closed:
            text.detach()


def _rows(text: TextIO, path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that holds anything, with the number of its last line."""
    text.seek(0)
    lines = iter(partial(text.readline, _LONGEST_LINE), "")
    above, separator, columns = _header(lines, path)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    last = columns.index("content")
    try:
        for cells in reader:
            line = above + reader.line_num
            if (
                not any(map(str.strip, cells))
                or [*map(_plain, cells[: last + 1])] == columns[: last + 1]
            ):
                continue  # an empty row, or the header again where two files were joined
            if len(cells) <= last or any(map(str.strip, cells[len(columns) :])):
                cause = f"it has {len(cells)} fields, and the header has {len(columns)}"
                raise InputError(path, f"line {line}: {cause}")
            yield line, {name: cell.strip() for name, cell in zip(columns, cells, strict=False)}
    except csv.Error as error:
        cause = "the file is cut short" if "end of data" in str(error) else str(error)
        raise InputError(path, f"line {above + reader.line_num}: {cause}") from None


def _header(lines: Iterator[str], path: Path) -> tuple[int, str, list[str]]:
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), 1):
        for separator in _SEPARATORS:
            columns = [_plain(cell) for cell in line.split(separator)]
            if set(columns) >= _NEEDED:
                return number, separator, columns
    raise NotAnExport(path, "it has no header with Author, Date and Content")


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading[:40]).lower()


def _place(path: Path) -> tuple[str, str, Place]:
    """With its server's id and name."""
    found = _FILE_NAME.match(path.stem)
    if found is None:
        name = _PART.sub("", path.stem)
        return NO_SERVER, "", Place(id=_id_for(name), name=name)
    *above, name = found["title"].strip().split(" - ")
    if above[:1] == ["Direct Messages"]:
        name = " - ".join([*above[1:], name])
        return found["id"], "", Place(id=found["id"], name=name, kind="dm", private=True)
    if name != "".join(name.lower().split()):  # no channel's name, so a thread's title
        name = " - ".join([*above[2:], name])
    server = above[0] if above else ""
    return _id_for(server), server, Place(id=found["id"], name=name)


def _is_notice(message: Exported) -> bool:
    in_group = message.place.kind == "dm" and _GROUP_NOTICE.fullmatch(message.text)
    return not message.attachments and bool(in_group or _NOTICE.fullmatch(message.text))


def _id_for(name: str) -> str:
    return str(zlib.crc32(name.encode(errors="replace")))


def _convert(row: dict[str, str], server: str, place: Place, order: DateOrder | None) -> Exported:
    if not row.get("author"):
        raise ValueError("it has no author")
    if len(row["content"]) > LONGEST_MESSAGE:
        raise ValueError(f"the message is over the limit of {LONGEST_MESSAGE:,} characters")
    try:
        when = read_date(row.get("date", ""), order)
    except ValueError as cause:
        raise ValueError(f"the date {row.get('date', '')[:40]!r} {cause}") from None
    # Old files have no ids, and a spreadsheet rounds them to 6.7E+17.
    author = row.get("authorid", "").lstrip("'").removesuffix(".0")
    files = [
        PureWindowsPath(link.partition("?")[0]).name
        for link in row.get("attachments", "").split(",")
    ]
    return Exported(
        at=round(when.timestamp() * 1000),
        id="",
        server=server,
        place=place,
        author=author if re.fullmatch(r"[0-9]{1,20}", author) else _id_for(row["author"]),
        name=re.sub(r"#\d{4}$", "", row["author"]),
        bot=False,
        roles=[],
        text=row["content"].replace("\r\n", "\n"),
        mentions=None,
        reply_to=None,
        attachments=[name for name in files if name],
    )

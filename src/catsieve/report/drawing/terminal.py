"""Draw a document as text. Users' text reaches Rich only as `Text`, so it is never markup."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import rich.box
import rich.table
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from catsieve.arrays import Floats
from catsieve.report.document import Bars, Curve, Document, Figure, HeatMap, Mix, Table
from catsieve.report.drawing import abridge
from catsieve.report.formatting import bar_spans, matrix_entry, visible

_MAX_WIDTH = 100
_FEW_ROWS, _ALL_ROWS = 20, 200
_MOST_NAMED = 5
_INDENT = 2
_GAP = 2
_BAR_WIDTH = 16
_LONGEST_UNBROKEN_WORD = 16

# Only a rule under the headers. Rich's own such boxes turn into full grids without Unicode.
_RULES = {
    line: rich.box.Box(f"    \n    \n {line}{line} \n" + "    \n" * 5, ascii=line.isascii())
    for line in "─-"
}


def show(document: Document, details: bool = False) -> None:
    """Print the document to standard output."""
    console = Console(force_jupyter=False)
    console.print(_render(document, console, details), soft_wrap=True)


def to_text(document: Document, details: bool = False) -> str:
    """The document as plain text."""
    console = Console(file=io.StringIO(), width=_MAX_WIDTH, force_jupyter=False)
    return _render(document, console, details).plain


def _render(document: Document, console: Console, details: bool) -> Text:
    options = console.options.update_width(min(console.width, _MAX_WIDTH))
    layout = _Layout(
        options.max_width - _INDENT,
        options.encoding,
        options.ascii_only,
        _ALL_ROWS if details else _FEW_ROWS,
    )
    lines = [
        Text.assemble(*((segment.text, segment.style or "") for segment in line))
        for line in console.render_lines(
            Group(*layout.document(document, details)), options, pad=False
        )
    ]
    for line in lines:
        line.rstrip()
    return Text("\n").join(lines)


@dataclass(frozen=True)
class _Column:
    header: Text
    cells: Sequence[Text]
    is_number: bool = False

    @property
    def full_width(self) -> int:
        return max(1, self.header.cell_len, *(cell.cell_len for cell in self.cells))

    @property
    def least_width(self) -> int:
        """Text may wrap, and a very long word may break. A number stays on one line."""
        words = (word for text in (self.header, *self.cells) for word in text.plain.split())
        longest_word = min(max(map(cell_len, words), default=1), _LONGEST_UNBROKEN_WORD)
        if self.is_number:
            return max([longest_word, *(cell.cell_len for cell in self.cells)])
        return max(longest_word, min(self.full_width, _LONGEST_UNBROKEN_WORD))


@dataclass(frozen=True)
class _Layout:
    """Lays figures out in `width` cells, for a stream with this encoding."""

    width: int
    encoding: str
    ascii_only: bool
    most_rows: int

    def document(self, document: Document, details: bool) -> Iterator[RenderableType]:
        yield self.text(document.title, "bold")
        if document.findings:
            yield Text()
            yield from map(self.text, document.findings)
        shown = [one for one in document.sections if details or not one.is_detail]
        for section in shown:
            figure, remarks = self.figure(section.figure)
            yield Text()
            yield self.text(section.title, "bold cyan")
            if section.caption:
                yield self.text(section.caption)
            yield Padding(figure, (1, 0, 0, _INDENT))
            for remark in remarks:
                yield Padding(self.text(remark, "dim"), (0, 0, 0, _INDENT))
        left_out = [one.title for one in document.sections if one.is_detail and not details]
        if len(left_out) > _MOST_NAMED + 1:
            left_out = [*left_out[-_MOST_NAMED:], f"and {len(left_out) - _MOST_NAMED} more"]
        if not details and any(_height(one.figure) > self.most_rows for one in shown):
            left_out.insert(0, "more rows")
        if left_out:
            yield Text()
            yield self.text(f"With --details or to_text(): {'; '.join(left_out)}.", "dim")
        if document.notes:
            yield Text()
            yield self.text("Notes", "bold cyan")
            yield _hanging(("-", self.text(note)) for note in document.notes)

    def text(self, text: str, style: str = "") -> Text:
        # Escape before measuring, so that columns line up whatever the stream can carry.
        encoded = visible(text).encode(self.encoding, "backslashreplace")
        return Text(encoded.decode(self.encoding), style, overflow="fold")

    def figure(self, figure: Figure) -> tuple[RenderableType, list[str]]:
        match figure:
            case Table():
                table, remarks = abridge.limit_table(figure, self.most_rows)
                columns = self.columns(table)
            case Bars():
                columns, remarks = self.bars(figure)
            case HeatMap():
                columns, remarks = self.heat_map(figure)
            case Curve():
                return self.figure(figure.table)
            case Mix():
                columns, remarks = self.mix(figure)
        drawn: RenderableType = self.table(columns) if self.fits(columns) else _records(columns)
        if isinstance(figure, Bars) and figure.keys:
            bars = abridge.limit_bars(figure, self.most_rows)[0]
            parts = (label.split(" ", 1) for label in bars.labels)
            drawn = Group(drawn, Text(), _hanging((key, self.text(rest)) for key, rest in parts))
        return drawn, remarks

    def bars(self, bars: Bars) -> tuple[list[_Column], list[str]]:
        bars, remarks = abridge.limit_bars(bars, self.most_rows)
        labels = self.column(bars.label_name, bars.keys or bars.labels)
        values = self.column(bars.value_name, bars.texts or (), is_number=True)
        details = self.columns(bars.details)
        block = "#" if self.ascii_only else "▇"
        drawn = [
            Text(" " * round(start * _BAR_WIDTH) + block * round(length * _BAR_WIDTH), "cyan")
            for start, length in bar_spans(bars.values)
        ]
        columns = [labels, values, _Column(Text(), drawn), *details]
        return columns if self.fits(columns) else [labels, values, *details], remarks

    def heat_map(self, heat_map: HeatMap) -> tuple[list[_Column], list[str]]:
        if max(heat_map.values.shape) <= self.most_rows:
            for candidate, key in (heat_map, []), abridge.number_columns(heat_map):
                columns = [
                    self.column(candidate.row_name, candidate.rows),
                    *self.matrix(candidate.columns, candidate.values),
                ]
                if self.fits(columns):
                    return columns, [f"Columns: {heat_map.column_name}.", *key]
        table, remarks = abridge.largest_entries(heat_map, self.most_rows)
        return self.columns(table), remarks

    def mix(self, mix: Mix) -> tuple[list[_Column], list[str]]:
        mix, remarks = abridge.limit_mix(mix, self.most_rows)
        labels = self.column(mix.label_name, mix.labels)
        sizes, *details = self.columns(abridge.sizes_and_details(mix))
        if len(mix.classes) <= self.width:  # or else writing them out is wasted
            rows = [*map(mix.percents, range(len(mix.labels)))]
            for headers, key in (mix.classes, []), abridge.numbered(mix.classes):
                shares = self.columns(Table(headers, rows, range(len(headers))))
                if self.fits(columns := [labels, sizes, *shares, *details]):
                    return columns, [*key, *remarks]
        commonest, left_out = abridge.commonest_classes(mix)
        return [labels, sizes, *self.columns(commonest), *details], remarks + left_out

    def column(self, header: str, cells: Sequence[str], is_number: bool = False) -> _Column:
        return _Column(self.text(header), [*map(self.text, cells)], is_number)

    def columns(self, table: Table | None) -> list[_Column]:
        if table is None:
            return []
        return [
            self.column(header, [row[at] for row in table.rows], is_number=at in table.numbers)
            for at, header in enumerate(table.headers)
        ]

    def matrix(self, headers: Sequence[str], values: Floats) -> list[_Column]:
        return [
            self.column(header, [*map(matrix_entry, values[:, at])], is_number=True)
            for at, header in enumerate(headers)
        ]

    def room(self, columns: Sequence[_Column]) -> int:
        return self.width - _GAP * (len(columns) - 1)

    def fits(self, columns: Sequence[_Column]) -> bool:
        return sum(column.least_width for column in columns) <= self.room(columns)

    def table(self, columns: Sequence[_Column]) -> rich.table.Table:
        table = rich.table.Table(
            box=_RULES["-" if self.ascii_only else "─"],
            border_style="dim",
            show_edge=False,
            pad_edge=False,
            padding=(0, _GAP - 1, 0, 0),
        )
        for column, width in zip(columns, _widths(columns, self.room(columns)), strict=True):
            table.add_column(
                column.header, width=width, justify="right" if column.is_number else "left"
            )
        for row in zip(*(column.cells for column in columns), strict=True):
            table.add_row(*row)
        return table


def _widths(columns: Sequence[_Column], room: int) -> list[int]:
    """Share the room out by narrowing the widest columns first. Rich would cut cells short."""
    bounds = [(column.least_width, column.full_width) for column in columns]
    for cap in range(room, -1, -1):
        widths = [max(least, min(full, cap)) for least, full in bounds]
        if sum(widths) <= room:
            break
    return widths


def _records(columns: Sequence[_Column]) -> Group:
    """A table with too many columns to stand side by side, as one block for each row."""
    lines: list[Text] = []
    for row in range(len(columns[0].cells)):
        lines.extend(Text(": ").join([column.header, column.cells[row]]) for column in columns)
        lines.append(Text())
    return Group(*lines[:-1])


def _hanging(items: Iterable[tuple[str, Text]]) -> rich.table.Table:
    grid = rich.table.Table.grid(padding=(0, 1))
    for mark, text in items:
        grid.add_row(Text(mark), text)
    return grid


def _height(figure: Figure) -> int:
    if isinstance(figure, Curve):
        return len(figure.x)
    return len(figure.labels if isinstance(figure, Bars | Mix) else figure.rows)

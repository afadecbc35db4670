"""The picture of an environment's flow, from its sources through the journal to its targets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from admin_gui.gui.app.concerns import state_or_concern
from admin_gui.gui.app.node import Node, NodeKind
from admin_gui.gui.commands import entries, navigation
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.pages.overview.cards import CardFace, EntryCard
from admin_gui.gui.pages.overview.journal_card import JournalCard
from admin_gui.gui.theme import icons, style
from admin_gui.gui.tree import tree_rows
from admin_gui.gui.tree.badges import badge
from admin_gui.gui.views.trouble_notice import go_to
from admin_gui.gui.views.urgency import is_behind, worst_first
from admin_gui.model.entries import Kind
from admin_gui.model.hosts import HostPath
from admin_gui.model.readings import Reading, duration
from admin_gui.model.status import LIVE
from admin_gui.sdk.plurals import counted

#: With more sources or targets than this, the last card stands for the rest.
MOST_CARDS = 6
_CARD_GAP = 6
_WIDEST_CARD = 380
_WIDEST_JOURNAL = 200
_CARD_SHARE = 0.3
_JOURNAL_SHARE = 0.32
_ICONS = {Kind.SOURCE: "sources", Kind.TARGET: "targets"}


class FlowPicture(QWidget):
    """Has a card for each source and target, the worst first, each wired to the journal."""

    def __init__(self, context: CommandContext, folder: HostPath) -> None:
        super().__init__()
        self._context = context
        self._folder = folder
        self.journal = JournalCard(self)
        self._cards = {kind: self._make_cards(kind) for kind in _ICONS}
        #: The worst first.
        self._readings: dict[Kind, list[Reading]] = {kind: [] for kind in _ICONS}
        self._wire_colours: dict[EntryCard, str] = {}
        in_order = [*self._cards[Kind.SOURCE], self.journal, *self._cards[Kind.TARGET]]
        for card, next_card in pairwise(in_order):
            self.setTabOrder(card, next_card)

    def _make_cards(self, kind: Kind) -> list[EntryCard]:
        cards = [EntryCard(self) for _ in range(MOST_CARDS)]
        for place, card in enumerate(cards):
            card.hide()
            card.clicked.connect(partial(self._press, kind, place))
        return cards

    def cards(self, kind: Kind) -> list[EntryCard]:
        """Returns the cards that are on show for the sources, or for the targets."""
        return [card for card in self._cards[kind] if not card.isHidden()]

    def show_readings(self, readings: Sequence[Reading]) -> None:
        """Shows the latest readings. Only what has changed is painted again."""
        wire_colours = {}
        for kind, cards in self._cards.items():
            self._readings[kind] = worst_first(each for each in readings if each.entry.kind == kind)
            faces = self._faces(kind)
            for card, face in zip(cards, faces, strict=False):
                card.show_face(face)
                card.show()
                wire_colours[card] = _wire_colour(face)
            for card in cards[len(faces) :]:
                card.hide()
        if wire_colours != self._wire_colours:
            self._wire_colours = wire_colours
            self._arrange()
            self.update()

    def _faces(self, kind: Kind) -> list[CardFace]:
        readings = self._readings[kind]
        if not readings:
            purpose = "Where events come from" if kind == Kind.SOURCE else "Where events go"
            return [CardFace(f"Add a {kind.title()}…", icons.icon("add", "accent"), purpose)]
        if len(readings) <= MOST_CARDS:
            return [self._face_of(reading) for reading in readings]
        worst = readings[: MOST_CARDS - 1]
        return [*map(self._face_of, worst), _face_of_rest(kind, readings[len(worst) :])]

    def _face_of(self, reading: Reading) -> CardFace:
        view = self._context.workspace.view(self._folder)
        name = reading.entry.name
        standing = badge(self._context, Node(NodeKind.ENTRY, self._folder, name))
        return CardFace(
            title=name,
            icon=tree_rows.type_icon(view.type_of(reading.entry)),
            figures=_figures(reading) or view.type_name(reading.entry),
            badge=standing,
            colour="warning" if is_behind(reading) else "muted",
            rates=reading.rates,
            remark=reading.remark,
        )

    def _press(self, kind: Kind, place: int) -> None:
        readings = self._readings[kind]
        is_the_rest = len(readings) > MOST_CARDS and place == MOST_CARDS - 1
        if readings and not is_the_rest:
            go_to(self._context, self._folder, readings[place])
            return
        self._context.workspace.select(Node(NodeKind.section_of(kind), self._folder))
        if is_the_rest:
            navigation.show_monitor.run(self._context)
        else:
            entries.add_under_selection(self._context)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Shares the new width out."""
        self._arrange()

    def _arrange(self) -> None:
        columns = {kind: self.cards(kind) for kind in self._cards}
        height = max(self.journal.height(), *map(_height_of, columns.values()))
        self.setFixedHeight(height)
        card_width = min(_WIDEST_CARD, round(self.width() * _CARD_SHARE))
        journal_width = min(_WIDEST_JOURNAL, round(self.width() * _JOURNAL_SHARE))
        journal_area = QRect(0, 0, journal_width, self.journal.height())
        journal_area.moveCenter(self.rect().center())
        self.journal.setGeometry(journal_area)
        for kind, cards in columns.items():
            left = 0 if kind == Kind.SOURCE else self.width() - card_width
            top = (height - _height_of(cards)) // 2
            for card in cards:
                card.setGeometry(left, top, card_width, card.height())
                top += card.height() + _CARD_GAP

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paints the wires."""
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            # The worst comes last, so that it lies on top where the wires meet.
            for card, colour in reversed(self._wire_colours.items()):
                if card.x() < self.journal.x():
                    wire = _wire(card, self.journal)
                else:
                    wire = _wire(self.journal, card)
                if event.region().intersects(wire.boundingRect().adjusted(1, -2, -1, 2).toRect()):
                    _paint_wire(painter, wire, colour)


def _height_of(cards: Sequence[EntryCard]) -> int:
    return sum(card.height() + _CARD_GAP for card in cards) - _CARD_GAP


def _wire(left: QWidget, right: QWidget) -> QPainterPath:
    start = QPointF(left.x() + left.width(), left.y() + left.height() / 2)
    end = QPointF(right.x(), right.y() + right.height() / 2)
    middle = (start.x() + end.x()) / 2
    wire = QPainterPath(start)
    wire.cubicTo(QPointF(middle, start.y()), QPointF(middle, end.y()), end)
    return wire


def _paint_wire(painter: QPainter, wire: QPainterPath, colour: str) -> None:
    pen = QPen(style.colour(colour), 1.6)
    if colour == "error":
        pen.setStyle(Qt.PenStyle.DashLine)
    painter.strokePath(wire, pen)
    tip = wire.currentPosition()
    arrow = QPainterPath(tip)
    arrow.lineTo(tip + QPointF(-7, -4))
    arrow.lineTo(tip + QPointF(-7, 4))
    painter.fillPath(arrow, style.colour(colour))


def _wire_colour(face: CardFace) -> str:
    if face.badge.colour in ("error", "warning"):
        return face.badge.colour
    if face.colour == "warning":
        return "warning"
    return "accent" if any(face.rates) else "strong_border"


def _figures(reading: Reading) -> str:
    """Returns the rate and the lag, as far as they say anything."""
    figures = []
    if reading.worker.state in LIVE:
        figures.append(f"{reading.rate:,}/s")
    load = reading.holdings.load
    if load and load.total:
        figures.append(f"{load.done * 100 // load.total}% loaded")
    elif reading.lag_events:
        figures.append(f"lag {duration(reading.lag_seconds)}")
        figures.append(counted(reading.lag_events, "event"))
    elif figures and reading.entry.kind == Kind.TARGET:
        figures.append("no lag")
    elif figures and reading.progress is not None:
        figures.append(reading.lag)
    return " · ".join(figures)


def _face_of_rest(kind: Kind, readings: Sequence[Reading]) -> CardFace:
    states = Counter(state_or_concern(each.worker.state, each) for each in readings)
    figures = ", ".join(f"{count:,} {state}" for state, count in states.items())
    title = counted(len(readings), f"more {kind}")
    rates = max(readings, key=lambda reading: reading.rate).rates
    colour = "warning" if readings[0].failure or is_behind(readings[0]) else "muted"
    remark = "Click to see them all in the Monitor."
    return CardFace(
        title, icons.icon(_ICONS[kind]), figures, colour=colour, rates=rates, remark=remark
    )

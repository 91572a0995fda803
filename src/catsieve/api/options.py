"""Every option's name, type, default and help.

A public function and its command both take `**options: Unpack[...]` of one class here, so an entry
in that class gives a keyword, its line in `help()`, and a flag. `--help` reads this file, so types
from heavy modules are in quotes.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict, get_args, get_type_hints

if TYPE_CHECKING:
    from catsieve.coding.request import Names, Orders
    from catsieve.inputs.units import Quantity
    from catsieve.measures.class_weights import ClassWeights
    from catsieve.model.bins import Bins
    from catsieve.report.wording.reducing.reducts import ReductFigures

Points = Mapping[Any, Iterable["Quantity"]]
Monotone = Mapping[Any, Literal["up", "down", "auto"]] | Literal["auto"]


@dataclass(frozen=True)
class Option:
    """What is known of an option besides its name and its type.

    Attributes:
        default: Its value if it is not given.
        help: What it does, for `help()` and `--help` alike.
        form: How it is typed on a command line, as a key of `cli.forms.FORMS`. Numbers, truth
            values and choices need none.
        least: If it must be a whole number, the lowest.
        if_false: What False means, if it may be that. A command then also has `--no-NAME`.
    """

    default: Any
    help: str
    form: str | None = None
    least: int | None = None
    if_false: str | None = None


class TableOptions(TypedDict, total=False):
    """The options that mean the same in every function."""

    columns: Annotated[
        "Names | None",
        Option(None, "The only columns to use. They are never set aside.", form="names"),
    ]
    exclude: Annotated["Names | None", Option(None, "Columns to leave out.", form="names")]
    nominal: Annotated[
        "Names | None", Option(None, 'Columns to take as labels, or "all".', form="names or all")
    ]
    numeric: Annotated["Names | None", Option(None, "Columns to take as numbers.", form="names")]
    ordered: Annotated[
        "Orders | None",
        Option(
            None,
            "Columns with an order: their names, or each one's levels from low to high.",
            form="orders",
        ),
    ]
    weights: Annotated[
        Any, Option(None, "Sampling weights, of any scale: a column, or values.", form="name")
    ]
    counts: Annotated[
        Any, Option(None, "How often each row is repeated: a column, or values.", form="name")
    ]
    missing: Annotated[
        Literal["level", "drop"], Option("level", "Keep missing as a level, or drop such rows.")
    ]
    threads: Annotated[int | None, Option(None, "The most threads to use. By default, all cores.")]


class DesignOptions(TableOptions, total=False):
    """The options of a function that allows for how the rows were sampled."""

    groups: Annotated[
        Any,
        Option(
            None,
            "Labels of rows that belong together: a column, or values.",
            form="name",
            if_false="Take rows as independent, whatever the table shows.",
        ),
    ]
    strata: Annotated[
        Any, Option(None, "Labels of the parts that were sampled apart, likewise.", form="name")
    ]


# Options that several unrelated classes below have.
_ClassWeights = Annotated[
    "ClassWeights",
    Option(
        "gk",
        'How much each class counts in tau: "gk", "equal", "inverse", or a weight for each.',
        form="class weights",
    ),
]
_Seed = Annotated[
    int, Option(0, "For the rows that are held out. The search itself draws nothing.", least=0)
]
_Time = Annotated[
    Hashable | Literal[False] | None,
    Option(
        None,
        "A column of dates or numbers. It is then no predictor, and the figures for new rows "
        "come from the later ones. By default, a date that is chosen is checked so too.",
        form="name",
        if_false="Never check on the later rows.",
    ),
]
_Special = Annotated[
    Points | None,
    Option(
        None, 'Values that get a bin each, by column, such as -999 for "refused".', form="points"
    ),
]
_Monotone = Annotated[
    Monotone | None,
    Option(
        None,
        "By column, whether the event's rate, or a quantity's mean, goes only "
        '"up", only "down", or either way ("auto"). Just "auto" is for all columns with an order.',
        form="directions",
    ),
]
_Event = Annotated[
    Any,
    Option(
        None,
        "The one of two classes whose rate goes up or down, and whose bins have a negative weight "
        "of evidence. By default, the second.",
        form="class",
    ),
]


class SearchOptions(DesignOptions, total=False):
    """The options that `select` and `scorecard` share."""

    max_features: Annotated[int | None, Option(None, "The most columns to choose.", least=1)]
    keep: Annotated["Names", Option((), "Columns to include whatever the evidence.", form="names")]
    time: _Time
    binning: Annotated[
        "Bins | None",
        Option(
            None,
            "Bins from discretize or from a model, to keep for those columns if they are chosen.",
            form="bins",
        ),
    ]
    special: _Special
    seed: _Seed


class SelectOptions(SearchOptions, total=False):
    """The options of `select`."""

    k: Annotated[
        int | None,
        Option(
            None,
            "Choose exactly this many columns, for a model downstream, even past the evidence.",
            least=1,
        ),
    ]
    class_weights: _ClassWeights
    pair_columns: Annotated[
        int | None,
        Option(
            None,
            "Try all pairs of this many columns, for two that matter only together. By default, "
            "as many as a budget of work allows.",
            least=0,
        ),
    ]
    interactions: Annotated[
        bool,
        Option(
            True,
            "Whether columns may act together. If not, each has one table of its own, as a "
            "monotone one always does.",
        ),
    ]
    monotone: _Monotone
    event: _Event


class ScorecardOptions(SearchOptions, total=False):
    """The options of `scorecard`."""

    event: Annotated[
        Any,
        Option(
            None,
            'The class that a low score warns of, such as "bad". It must be given.',
            form="class",
        ),
    ]
    pdo: Annotated[float, Option(20, "The points that double the odds against the event.")]
    base: Annotated[
        tuple[float, float],
        Option((600, 50), "A score, and the odds against the event there.", form="base"),
    ]
    monotone: Annotated[
        Monotone | Literal[False] | None,
        Option(
            None,
            'By column, whether the event\'s rate goes "up" or "down", or either way ("auto"). Any '
            "other column with an order is monotone too, unless the data clearly show a turn. "
            'Just "auto" allows no turn at all.',
            form="directions",
            if_false="Let points rise and fall freely.",
        ),
    ]
    max_bins: Annotated[
        int, Option(10, "The most bins of a column, besides missing and special values.", least=2)
    ]
    min_events: Annotated[int, Option(5, "The fewest events in such a bin.", least=0)]


class SegmentsOptions(DesignOptions, total=False):
    """The options of `segments`."""

    max_segments: Annotated[int, Option(8, "The most segments. Noise gives one.", least=2)]
    of: Annotated[
        Any,
        Option(
            None,
            "A class to look for, or several that count as one, such as a top box.",
            form="classes",
        ),
    ]
    time: _Time
    seed: _Seed


class DiscretizeOptions(DesignOptions, total=False):
    """The options of `discretize`."""

    given: Annotated[
        "Names",
        Option(
            (),
            "Columns that are already known. Each column is binned for what it adds to them.",
            form="names",
        ),
    ]
    max_bins: Annotated[
        int,
        Option(
            5,
            "The most bins, besides missing and special values. The data decide how many, and "
            "noise is left whole.",
            least=1,
        ),
    ]
    bins: Annotated[
        int | None, Option(None, "Exactly this many bins, whatever the evidence.", least=1)
    ]
    search: Annotated[
        Literal["optimal", "greedy"],
        Option(
            "optimal",
            '"optimal" finds the best cuts; "greedy" adds one at a time, as in the paper.',
        ),
    ]
    measure: Annotated[
        Literal["tau", "lambda", "entropy"] | None,
        Option(
            None,
            "What cuts maximise. By default it is tau or, if a class is rare and the method is not "
            "`forward`, entropy.",
        ),
    ]
    class_weights: _ClassWeights
    forward: Annotated[
        bool, Option(False, "Choose columns one by one, and bin each given those before it.")
    ]
    max_features: Annotated[
        int | None, Option(None, "With `forward`, the most columns to choose.", least=1)
    ]
    cuts: Annotated[Points | None, Option(None, "Cuts set by hand, by column.", form="points")]
    special: _Special
    merge: Annotated[
        Mapping[Any, Iterable[Iterable[Any]]] | None,
        Option(
            None,
            "Groups of labels set by hand, by column. None in a group stands for missing. For "
            "numbers, a group of None and 30 puts missing values in the bin of 30.",
            form="merges",
        ),
    ]
    monotone: _Monotone
    event: _Event
    min_bin_share: Annotated[
        float, Option(0.0, "The smallest share of the rows that a searched bin may hold.")
    ]


class AssociateOptions(DesignOptions, total=False):
    """The options of `associate`."""

    class_weights: _ClassWeights


class RankOptions(DesignOptions, total=False):
    """The options of `rank`."""

    measure: Annotated[
        str,
        Option(
            "tau_adjusted",
            '"tau_adjusted", "tau", "lambda", "theil_u", "mutual_information" or, for two classes, '
            '"iv": the information value beyond chance.',
        ),
    ]
    class_weights: _ClassWeights


class EquivalenceOptions(TableOptions, total=False):
    """The options of `equivalence`."""

    class_weights: _ClassWeights


class RedundancyOptions(TableOptions, total=False):
    """The options of `redundancy`."""

    min_tau: Annotated[
        float,
        Option(0.9, "The least share of a column, beyond chance, that its stand-ins must explain."),
    ]
    seed: Annotated[
        int,
        Option(
            0, "For the sample that proposes stand-ins. They are then scored on all rows.", least=0
        ),
    ]


class ReductOptions(TableOptions, total=False):
    """The options of `reduct`."""

    criterion: Annotated[
        Literal["entropy", "tau", "ep"] | None,
        Option(
            None,
            'What ranks the columns: "entropy", "tau" (with a target) or "ep" (without). By '
            'default it is "entropy", or "tau" if there are class weights.',
        ),
    ]
    class_weights: Annotated[
        "ClassWeights | None",
        Option(
            None,
            'For tau: "gk", "equal", "inverse", or a positive weight for each class.',
            form="class weights",
        ),
    ]
    keep: Annotated[float, Option(1.0, "The share of the association to keep, such as 0.99.")]
    costs: Annotated[
        Mapping[Any, float] | None,
        Option(None, "With `smallest`, the cost of each column.", form="costs"),
    ]
    time_limit: Annotated[
        float | None,
        Option(None, "With `smallest`, the seconds after which to return the best found so far."),
    ]
    start: Annotated[
        "Names | ReductFigures | None",
        Option(None, "An earlier reduct, to mend for this table with few changes.", form="names"),
    ]


def declared(options: type) -> dict[str, tuple[Any, Option]]:
    """The type and the `Option` of each name in a class above. Those of the table come last."""
    hints = options.__annotations__
    names = sorted(hints, key=lambda name: name in DesignOptions.__annotations__)
    return {name: get_args(hints[name]) for name in names}


def taken_by(function: Callable[..., Any]) -> dict[str, tuple[Any, Option]]:
    """What is `declared` in the class that a function's `**options` unpack, if it has any."""
    hint = get_type_hints(function).get("options")
    return declared(*get_args(hint)) if hint else {}


def defaults(options: type) -> dict[str, Any]:
    """The default of each name in a class above."""
    return {name: option.default for name, (_, option) in declared(options).items()}


def of_table(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of some options that say how to read the table: the arguments of a `Request`."""
    return {name: value for name, value in options.items() if name in DesignOptions.__annotations__}

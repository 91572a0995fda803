"""Made-up documents with the shapes that results take, and some that are hard to draw."""

from dataclasses import replace
from string import ascii_uppercase

import numpy as np

from catsieve.report.document import Bars, Document, HeatMap, Mix, Section, Table

PARTIES = [
    "Strong democrat", "Not str democrat", "Ind, near dem", "Independent",
    "Ind, near rep", "Not str republican", "Strong republican", "Other party",
]  # fmt: skip
MARKUP = ["1-5", "O'Brien", "<b>", "[red]", "[/red]", "$x$", "=1+1", ":smile:", "&amp;", "_hidden"]
HOSTILE = [
    '"><img src="absent.png"><script>document.title = "ran"</script>',
    "</style></template>{{ 7 * 7 }}",
    "\x1b[31mred\x1b]0;title\x07\x9b2J",
    "two\nlines\r\tand a tab\x00",
    "\u202edesrever",
    "lone \udc80 surrogate",
    r"$\notacommand{$",
]
LONG = [
    "東京都およびその周辺の地域に五年以上住んでいると回答した世帯の世帯主",
    "الأسر التي تعيش في المدينة منذ أكثر من خمس سنوات (2016)",
    "Среднее профессиональное образование, незаконченное высшее",
    "Donaudampfschifffahrtsgesellschaftskapitaenswitwenrentenversicherungsnummer_2016_v2",
    "Works part time and would like more hours, but has not looked in the last four weeks",
]


def shares(height, width, seed=0, diagonal=0.0):
    weights = np.random.default_rng(seed).gamma(1.2, size=(height, width))
    weights += diagonal * np.eye(height, width)
    return weights / weights.sum(axis=1, keepdims=True)


def mix(name, labels, classes, seed=0):
    sizes = shares(1, len(labels), seed)[0]
    return Mix(name, labels, sizes, classes, shares(len(labels), len(classes), seed, diagonal=5))


def confusion(classes):
    values = shares(len(classes), len(classes), diagonal=len(classes) / 2)
    return HeatMap("True class", classes, "Predicted class", classes, values)


def lift(classes):
    return Bars("Class", classes, "Lift", shares(1, len(classes))[0])


def pairwise(size):
    names = [f"question_{at}" for at in range(size)]
    values = np.random.default_rng(0).random((size, size)) ** 8 / 2 - 0.01
    np.fill_diagonal(values, 1)
    values[size - 1, size - 2] = 0.97
    values[:, 1] = np.nan
    return HeatMap("This column", names, "Explains", names, values, trivial_diagonal=True)


def survey():
    details = Table(
        ["Tau so far", "Bins", "Cells", "p-value"],
        [
            ["0.112", "4", "4", "<0.001"],
            ["0.151", "3", "12", "<0.001"],
            ["0.163", "3", "34", "0.004"],
        ],
        numbers=[0, 1, 2, 3],
    )
    steps = Bars(
        "Column", ["polviews", "religion", "age"], "Gain", np.array([0.112, 0.039, 0.012]), details
    )
    religions = [
        "Protestant, Christian, Inter-nondenominational",
        "Catholic, Orthodox-christian",
        "None, Jewish, Buddhism, Hinduism, Moslem/islam, Native american, Other eastern, (missing)",
    ]
    rules = Table(
        ["When", "Most likely", "Chance", "Overall", "Rows"],
        [
            ["polviews is Liberal and age > 54", "Strong democrat", "71%", "16%", "212"],
            [f"religion is one of {religions[2]}", "Independent", "38%", "17%", "1,040"],
        ],
        numbers=[2, 3, 4],
    )
    aside = Table(["Column", "Why"], [["id", "A row number"], ["year", "The same in every row"]])
    return Document(
        "What explains party",
        [
            "3 of 31 columns explain party: polviews, religion and age.",
            "Knowing them removes 16.3% of the errors made in guessing party, "
            "and 14.9% (give or take 1.1%) on rows that the search did not see.",
            "The search stopped because no other column beat chance.",
        ],
        [
            Section("The gain at each step", "What each column adds to those above it.", steps),
            Section("The lift for each class", "0 is no help and 1 is certainty.", lift(PARTIES)),
            Section(
                "Which classes get confused",
                "Each row shows where the rows of one class are expected to be placed.",
                confusion(PARTIES),
            ),
            Section("Bins of religion", "", mix("religion", religions, PARTIES)),
            Section(
                "Bins of age",
                "The mix of classes in each bin.",
                mix("age", ["≤ 34", "(34, 54]", "> 54", "(missing)"], PARTIES, seed=1),
                is_detail=True,
            ),
            Section("The most telling cells", "Groups that differ most from the whole.", rules),
            Section("Set aside", "These columns were not searched.", aside),
        ],
        ["32 rows without a party were left out.", "P-values assume independent rows."],
    )


def about(labels, title="Labels"):
    """Every kind of figure, with these labels wherever text can go."""
    table = Table([labels[0], labels[-1]], [[label, "1,234.5"] for label in labels], numbers=[1])
    figures = [
        table,
        Bars(labels[0], labels, labels[1], np.linspace(0.4, -0.1, len(labels)), table),
        confusion(labels),
        HeatMap(labels[0], labels, labels[1], labels[:0:-1], shares(len(labels), len(labels) - 1)),
        mix(labels[0], labels, labels),
    ]
    sections = [Section(labels[1], labels[2], figure) for figure in figures]
    return Document(title, labels[:3], sections, labels)


def letters():
    classes = list(ascii_uppercase)
    bins = mix("x-ege", ["≤ 1", "(1, 2]", "(2, 5]", "> 5"], classes)
    return Document(
        "What explains letter",
        ["4 of 16 columns explain letter."],
        [
            Section("The lift for each class", "", lift(classes)),
            Section("Which classes get confused", "", confusion(classes)),
            Section("Bins of x-ege", "", bins),
        ],
    )


def wide():
    names = [f"question_{at}" for at in range(5_000)]
    ranking = Bars("Column", names, "Tau", 0.5 / np.arange(1, 5_001))
    sections = [Section("Pairs", "", pairwise(50)), Section("Ranking", "", ranking)]
    return Document("How the columns relate", ["Two columns nearly repeat each other."], sections)


def crowded():
    jobs = [f"{LONG[at % 5][: 12 + 2 * at]} {at}" for at in range(40)]
    levels = ", ".join(f"level {at}" for at in range(60))
    details = Table(["Rows seen", "Kind"], [["1,204", "grouped"], ["96", "alone"]], numbers=[0])
    figures = [
        Table(["Column"] + ["Adjusted tau"] * 9, [[LONG[3]] + ["-0.123"] * 9], range(1, 10)),
        confusion(jobs),
        confusion([f"Occupational_group_{at}" for at in range(10)]),
        replace(mix("job", [levels, "other"], jobs), details=details),
        replace(mix("job", [levels, "other"], ["no", "yes"]), details=details),
    ]
    return Document("Crowded", ["Many long names."], [Section("Jobs", "", f) for f in figures])


def nothing_chosen():
    findings = ["No column explains party better than chance.", "31 columns were tried."]
    return Document("What explains party", findings, notes=["P-values assume independent rows."])


def degenerate():
    nothing, undefined = np.empty(0), np.full((2, 2), np.nan)
    figures = [
        Table(["Column", "Why"], []),
        Bars("Column", [], "Gain", nothing),
        Bars("Column", ["a", "b", "c"], "Gain", np.array([0, np.nan, np.inf])),
        HeatMap("Row", [], "Column", [], np.empty((0, 0))),
        HeatMap("Row", ["a", "b"], "Column", ["a", "b"], undefined),
        Mix("Bin", [], nothing, ["yes", "no"], np.empty((0, 2))),
        Mix("Bin", ["a", "b"], np.zeros(2), ["yes", "no"], undefined),
    ]
    return Document("Nothing much", [], [Section("Empty", "", figure) for figure in figures])


DOCUMENTS = {
    "survey": survey(),
    "letters": letters(),
    "long": about(LONG, title=LONG[3]),
    "markup": about(MARKUP),
    "hostile": about(HOSTILE, title=HOSTILE[0]),
    "wide": wide(),
    "crowded": crowded(),
    "nothing chosen": nothing_chosen(),
    "degenerate": degenerate(),
}

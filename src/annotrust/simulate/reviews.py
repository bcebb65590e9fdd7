"""Short reviews on four topics, put together from templates."""

import numpy as np

from annotrust.core.arrays import Array, Ints

CLASSES = ("negative", "neutral", "positive")

# Per topic: the openings, then the remarks of each class. "|" separates the choices.
TEMPLATES = {
    "cameras": (
        "I took this camera on safari|Bought the camera with the kit lens|My first mirrorless "
        "camera|I shoot weddings with this camera|A backup camera for street photos|I rented "
        "the camera and a zoom lens",
        "the autofocus hunts in dim light|the sensor is noisy at any ISO|the battery dies by "
        "noon|the lens is soft in the corners|the shutter jammed twice",
        "the sensor is the usual size|the lens takes standard filters|the battery charges over "
        "USB|the autofocus is about average|the shutter sounds like any other",
        "the autofocus never misses|the sensor holds every shadow|the battery lasts for days|"
        "the lens is razor sharp|the shutter is whisper quiet",
    ),
    "films": (
        "Saw the film on opening night|We watched this film at a festival|The second film by "
        "this director|I streamed the film last night|A film based on the novel|Caught the film "
        "at a cinema matinee",
        "the plot is full of holes|the acting is wooden|the script drags for an hour|the score "
        "drowns every scene|the ending makes no sense",
        "the plot follows the book|the acting is adequate|the script is in two languages|the "
        "score is mostly piano|the ending is what you would expect",
        "the plot kept me guessing|the acting is superb|the script sparkles|the score gave me "
        "chills|the ending moved me to tears",
    ),
    "hotels": (
        "We stayed at the hotel for three nights|Booked this hotel for a conference|A hotel "
        "near the airport|Our second stay at this hotel|Checked in to the hotel after midnight|"
        "We had a hotel suite on the top floor",
        "the room smelled of damp|the bed sagged badly|reception lost our booking|the shower "
        "ran cold|the pool was filthy",
        "the room faces the street|the bed was a standard double|reception closes at ten|the "
        "shower is over the bath|the pool is indoors",
        "the room was spotless|the bed was like a cloud|reception upgraded us for free|the "
        "shower was glorious|the pool has a stunning view",
    ),
    "restaurants": (
        "Had dinner at this restaurant on Friday|A quick lunch at the restaurant|We tried the "
        "restaurant's tasting menu|A birthday meal at this restaurant|The restaurant has a new "
        "chef|We got a table at the restaurant for brunch",
        "the soup arrived cold|the waiter ignored us|the steak was like leather|the wine was "
        "corked|the dessert tasted stale",
        "the soup changes daily|the waiter took our order|the steak comes with chips|the wine "
        "is sold by the glass|the dessert was ordinary",
        "the soup was rich and fragrant|the waiter was charming|the steak melted in the mouth|"
        "the wine was a bargain|the dessert was heavenly",
    ),
}
TOPICS = tuple(TEMPLATES)


def write_reviews(topic: Ints, truth: Ints, rng: np.random.Generator) -> Array:
    """One review per item, of the given topic and class.

    Most concede a remark of another class before the one that decides, so that words alone
    do not give the class away.
    """
    # Objects, so that `+` joins strings.
    openings = np.array([parts[0].split("|") for parts in TEMPLATES.values()], dtype=object)
    remarks = np.array(
        [[choices.split("|") for choices in parts[1:]] for parts in TEMPLATES.values()],
        dtype=object,
    )
    n = len(truth)
    other = (truth + rng.integers(1, len(CLASSES), n)) % len(CLASSES)
    opening = openings[topic, rng.integers(openings.shape[1], size=n)]
    verdict = remarks[topic, truth, rng.integers(remarks.shape[2], size=n)]
    conceded = remarks[topic, other, rng.integers(remarks.shape[2], size=n)]
    form = rng.choice(3, n, p=[0.3, 0.35, 0.35])
    body = np.choose(
        form,
        [
            "In short, " + verdict,
            "True, " + conceded + ", but " + verdict,
            "Above all, " + verdict + ", even if " + conceded,
        ],
    )
    return np.asarray(opening + ". " + body + ".")

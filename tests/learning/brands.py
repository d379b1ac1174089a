"""Model-written sentences for teaching an invented brand, and others for testing it."""

BRANDS = {
    "Zorvex": "oral",
    "Blue Harbor": "cigar",
    "Brontel": "cessation_aid",
    "Mirava": "hookah",
    "Night Owl": "vape",
    "Dunmore": "cigarette",
}
TAUGHT = (
    "picked up some {} on the way home",
    "{} is the only thing getting me through this shift",
    "anyone know where to get {} around here?",
    "ran out of {} again and the shop is closed",
    "my roommate keeps stealing my {}",
    "trying the mint {} today, not bad",
    "{} went up two dollars this month",
    "can't start the morning without a {}",
    "switched to {} last spring and I like it",
    "New {} flavours in stock now, 20% off all weekend",
    "the nicotine in {} hits way harder than I expected",
    "teachers say {} is all over the high school",
)
UNSEEN = (
    "left my {} in the car and now I'm grumpy",
    "is {} bad for your teeth?",
    "coffee and a {} on the porch",
    "my brother got me hooked on {}",
    "{} after dinner just hits different",
    "the gas station was sold out of {}",
    "regulators are looking into how {} is marketed",
    "two weeks without {} and I still think about it",
    "who else loves {}",
    "Buy one {} get one free, today only!",
    "found an old {} in my jacket pocket",
    "I spend way too much money on {}",
    "{} gives me a head rush every time",
    "need a {} so badly right now",
    "my mom found my {} and she is furious",
    "a new study says teens prefer {}",
    "sharing a {} with friends after the game",
    "honestly {} is overrated",
    "does {} ship to Canada",
    "first {} of the day is always the best",
)


def taught(brand):
    return [sentence.format(brand) for sentence in TAUGHT]


def unseen(brand):
    return [sentence.format(brand) for sentence in UNSEEN]

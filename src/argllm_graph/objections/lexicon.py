"""The words for each kind of edit. X stands for an argument, however it was named."""

from argllm_graph.objections.phrases import any_of

REMOVE = any_of("""
    remove, delete, drop, discard, scrap, ditch, dump, bin, erase, axe, kill, nix, nuke, trash, junk, toss,
    chuck, cut, strike, scratch, eliminate, exclude, omit, ignore, disregard, dismiss, reject, withdraw,
    retract, lose, forget, skip, purge, prune, wipe, yank, zap, expunge, scrub, retire, shelve, rm, del,
    get rid of, do away with, dispense with,
    (?:take|throw|leave|cross|pull|get|kick|rule|rip|weed|edit) ~ (?:out|away)(?! of ten| of \\d),
    (?:take|cross) ~ off$, take ~ off the, (?:set|put) ~ aside, do without, live without, never mind(?= X),
    stop (?:counting|using), away with, out with, pretend ~ (?:is not there|does not exist)
""")
LOWER = any_of("""
    lower, reduce, decrease, weaken, lessen, downgrade, demote, discount, downplay, diminish, soften, dampen,
    devalue, deflate, penali[sz]e, dock, shrink, trim, slash, temper, downweight, down-weight,
    de-?emphasi[sz]e, deprioriti[sz]e, nerf, subtract, minimi[sz]e, shave, downvote, tank,
    (?:tone|turn|dial|bring|knock|mark|take|scale|play|water|move|push|nudge|bump|put|pull|cut|drop|tune
    |weight?|score|rate|adjust|revise|notch|crank|slide|shift|set|go|come|tick|edge|round) ~ down(?:wards?)?,
    (?:dial|scale|cut|pare|rein|pull|knock|tone) ~ back, rein ~ in, ease (?:off|up),
    (?:take|knock) ~ (?:\\S*\\d\\S*|tenth|quarter|third|bit|little) off
""")
RAISE = any_of("""
    raise, increase, strengthen, boost, upgrade, promote, elevate, lift, bump, amplify, upweight, up-weight,
    emphasi[sz]e, prioriti[sz]e, buff, upvote, hike, up(?= X| the| it), maximi[sz]e, reinforce, bolster,
    (?:turn|dial|bring|mark|take|scale|play|move|push|nudge|put|pump|crank|beef|ramp|jack|kick|weight?|score
    |rate|adjust|revise|notch|slide|shift|set|go|come|tick|edge|amp|knock) ~ up(?:wards?)?(?! with)
""")
SCALE = any_of("halve, half, double, triple, zero, max, nullify, neutrali[sz]e")
CHANGE = any_of("""
    set, change, make, put, give, score, rate, rescore, adjust, update, move, bring, take, mark, assign,
    weigh, weight, fix, tweak, alter, modify, edit, correct, reset, peg, call, use, go with, say, treat,
    count, cap, revise, redo, rethink, reconsider, do something, sort ~ out, deal with, look at, improve, add
""")
EXPAND = any_of("""
    expand, (?:dig|drill|delve|dive) ~ (?:into|deeper|down|further),
    (?:go|look|probe) ~ (?:deeper|further|level), explore, unpack, scrutini[sz]e, investigate, deepen,
    flesh ~ out, stress[ -]test, argue ~ (?:about|further|more|against|for-and-against),
    (?:find|generate|get|give|add|write|come up with|think of|show) ~ (?:more|further|some
    |sub-?) ?(?:counter)?arguments, (?:generate|find|add|give) ~ (?:arguments|reasons) for-and-against,
    (?:i |we )?(?:want|need|like) (?:more|further) arguments
""")
REWORD = any_of("reword, rephrase, rewrite, restate")
_EDIT = "(?:edit|change|step|action|move|tweak|adjustment|removal|deletion|revision)s?"
UNDO = any_of(f"""
    undo, revert, rollback, roll ~ back, (?:i )?take ~ back(?! down| up),
    go back(?! to (?:this|that|it|X|the (?!previous|last|original|way))), step back, back ~ out, restore,
    reinstate, (?:put|change|set|switch|bring|turn|add) ~ back(?! down| up| a | by| some| slightly), ctrl.?z,
    rewind, leave it (?:as|how|the way) it was, un-?delete, (?:scratch|cancel|reverse) (?:that|this|it)$,
    (?:cancel|reverse|scratch|remove|delete|drop|forget|ignore|discard|scrap|never mind
    |get rid of) ~ (?:{_EDIT}|what i ~ (?:did|said)), back to (?:how|what|the way|before|the previous)
""")
REGRET = any_of(f"""
    i did not mean (?:to|that), (?:that|{_EDIT}) was (?:a mistake|wrong|an accident), i should not have,
    (?:liked|preferred|better) ~ (?:before|it was)
""")
KEEP = any_of("""
    keep, leave, retain, (?:is|are|looks?|seems?) (?:just )?(?:fine|ok|okay|alright|all right|about right),
    as (?:it )?is, (?:can|should|must) (?:stay|stand|remain), stays, no changes?, unchanged
""")
TURN_OVER = any_of("flip, invert, (?:switch|swap|change|reverse) ~ sides?, (?:wrong|other|opposite) side")

_IT = "(?=X|it|the claim)"
FOR = any_of(f"""
    (?:supports?|backs(?: up)?|helps|favou?rs|confirms|strengthens|agrees with) {_IT}\\w+,
    in (?:its )?favou?r, in support, (?:counts?|argues?|speaks?|evidence|argument|point|reason) for,
    supporting, a support(?:er)?, a pro, as support, pro side
""")
AGAINST = any_of(f"""
    (?:attacks?|undermines|contradicts|opposes|refutes|weakens|hurts|disproves|undercuts|rebuts) {_IT}\\w+,
    against, attacking, opposing, an attack(?:er)?, an objection, a counter\\w*, a con, a rebuttal, as attack,
    con side
""")

IRRELEVANT = any_of("""
    irrelevant, unrelated, off[ -]topic, beside the point, nothing to do with, no bearing, no relevance,
    red herring, redundant, duplicates?, (?:just|only|merely) (?:repeats|restates), no place,
    neither here nor there, immaterial,
    not (?:\\w+ )?(?:relevant|belong|needed|apply|applicable|pertinent|on topic),
    no longer (?:applies|relevant),
    (?:should|ought) not (?:to )?(?:even )?(?:be (?:t?here|in|included|counted|listed|part|on the)
    |count(?: at all| any ?more| here)?$),
    (?:can|should|must|has to|have to|ought to|needs? to|got to|gotta) (?:just )?(?:go|come out)(?: away
    | entirely| too| as well)?$,
    (?:do not|no longer) (?:need|want)(?= X(?: t?here| in .*| any ?more| at all)?$), X (?:gone|out|goes)$,
    (?:better|happier) (?:off )?without,
    not (?:include|count|use|consider|keep)(?= X(?: at all| here| any ?more)?$), (?:adds|contributes) nothing,
    superfluous, not worth (?:keeping|having|including), not see (?:what X has to do|how X is relevant)
""")
# These judge a piece of reasoning, where POOR and GOOD might as well describe what it is about.
FALSE = any_of("""
    false, untrue, wrong, incorrect, nonsense, rubbish, garbage, bogus, bs, bullshit, bollocks, baloney,
    hogwash, bunk, a lie, lies, a myth, made[ -]up, fabricated, fake, debunked, disprove[dn], refuted,
    retracted, discredited, baseless, absurd, ridiculous, worthless, laughable, fraudulent, hallucinat\\w+,
    invalid, a joke, ludicrous, preposterous, mistaken
""")
DOUBTFUL = any_of("""
    weak, flimsy, shaky, dubious, doubtful, questionable, unconvincing, unpersuasive, unreliable, implausible,
    unlikely, suspect, suspicious, sketchy, dodgy, iffy, fishy, outdated, out[ -]of[ -]date, dated, obsolete,
    stale, superseded, old news, non-?starter, only (?:partly|partially|half) (?:true|right), too old,
    misleading, flawed, biased, anecdotal, anecdote, speculative, speculation, unproven, unsupported,
    unfounded, unsubstantiated, unverified, inaccurate, far-?fetched, a stretch, tenuous, vague, hearsay,
    cherry[ -]?pick\\w*, fallacy, fallacious, circular, guesswork, conjecture, wishful, hand-?wav\\w+,
    overblown, out of proportion, exaggerat\\w+, misses the point, s[ck]eptical, unconvinced, doubts?,
    distrust, mistrust, disagree, dispute, reservations, inconclusive, untrustworthy, feeble, unimportant,
    insignificant, negligible, trivial, falls (?:apart|flat), (?:pinch|grain) of salt, full of holes, unsound,
    (?:low|poor)[ -]quality, straw ?man, non[ -]?issue, (?:proves|shows|tells us) (?:nothing|little),
    irrelevance, unrealistic, naive, simplistic, means (?:nothing|little), makes no sense,
    not (?:really )?(?:cut it|add up|wash|fly|follow|stack up), weakest, improbable, misconception,
    oversimplif\\w+
""")
POOR = any_of("""
    bad, poor, poorly, terrible, awful, lame, silly, stupid, dumb, thin, useless, minor, crap, junk, trash,
    worst
""")
SOUND = any_of("""
    strong, solid, rock-solid, convincing, compelling, persuasive, decisive, conclusive, spot[ -]on, airtight,
    watertight, ironclad, bulletproof, undeniable, irrefutable, indisputable,
    beyond (?:doubt|question|dispute), no doubt, crucial,
    well[ -](?:established|documented|supported|founded|proven), robust, clincher, strongest, authoritative,
    unassailable, (?:hard|impossible|not) (?:to )?(?:argue with|deny|dispute|fault|refute), not agree more,
    nails it, overwhelming, (?:close to|near(?:ly)?|almost|virtually) certain, convince[sd] me,
    persuade[sd] me, damning
""")
GOOD = any_of("""
    excellent, brilliant, powerful, vital, essential, critical, key, huge, major, big deal, outstanding,
    superb, best
""")
# Alone these only nod. With "very" they praise, and with "not" they object.
AGREEABLE = any_of("""
    true, right, correct, accurate, valid, reliable, credible, plausible, believable, trustworthy,
    sound(?! \\w), certain, sure, confident, convince[sd]?, persuade[sd]?, buy, buying, believes?, trusts?,
    agree, accept, sold, impressed, makes? sense, holds? (?:up|water), stands? up, proven?, proves, rely,
    likely, evidence, basis, merit, credibility, justified, the case
""")
NICE = any_of("""
    good, great, important, significant, serious, relevant, matters?, fair, reasonable, realistic,
    interesting, nice
""")
# Feelings about an argument that do not say what should become of it.
NONCOMMITTAL = any_of("""
    (?:dis)?like X, love X, hate X, different, confusing, confuses, unclear, problem, odd, strange, weird,
    bothers, bugs, surpris\\w+, worr\\w+, (?:is|seems|looks|feels) (?:a bit )?off$, something,
    not (?:sure|happy) (?:about|with) X$, needs? (?:some |more )?(?:work|attention|changing|fixing),
    understand, fine with
""")

SCORE = any_of("""
    scores?, scoring, weight, weighting, rating, strength, confidence, credence, credit, credibility,
    importance, value, faith, trust, stock, emphasis, influence, probability, number, marks?, attention, say,
    sway, impact, certainty
""")
MUCH = any_of("""
    much(?= \\w+er\\b| more| less| too), a lot, lots, far(?! from), way, greatly, significantly,
    substantially, considerably, drastically, massively, hugely, heavily, sharply, dramatically, grossly,
    wildly, vastly, right (?:down|up), slash, tank
""")
VERY = any_of("""
    very, really, extremely, totally, completely, absolutely, utterly, entirely, definitely, certainly,
    highly, strongly, fully, incredibly, super, clearly, obviously, exactly, undoubtedly, dead, total,
    complete, utter, for a fact, 100%
""")
SLIGHTLY = any_of("""
    a (?:little|bit|touch|tad|notch|smidge|smidgen|shade|hair|peg|tiny bit), slightly, somewhat, marginally,
    nudge, gently, slight, mildly
""")
_MEASURES = (
    r"\b0?[.,]\d+|\b(?:[01]|own|base|(?:high|low|strong|weak)er|(?:over|under)"
    r"(?:rat|valu|weight|estimat|stat)\w+)\b"
)
_JUDGING = "|".join([FALSE, DOUBTFUL, SOUND, AGREEABLE, IRRELEVANT])
EDITING = "|".join([SCORE, MUCH, VERY, SLIGHTLY, KEEP, CHANGE, SCALE, _JUDGING, _MEASURES])
"""Words that say nothing about which argument is meant."""

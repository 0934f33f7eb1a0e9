"""The phrases that the checks on an utterance look for, in English, Spanish and Korean."""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE | re.MULTILINE)


_PART = r"(\w+ )?(user|learner|student|novice|beginner|persona?|character)"

LEVEL = _any(
    r"knows[_ ]well\b(?=\W*$|[)\]])|knows_well|partial_understanding|knowledge[ _]state",
    r"\b(level|state)\W{1,4}(is\W+)?(unaware|struggling)\b|[(\[](unaware|struggling)[)\]]",
)
LEAK = _any(
    r"</?(think|thought|brief|user|assistant)\b",
    r"^\W*(thoughts?|thinking|(inner|internal|private) (monologue|thoughts?|thinking|reasoning|notes?|state)"
    r"|brief|move|persona|pensamiento|생각)\W{0,2}:|\"(thought|thinking|reasoning)\"\s*:",
    r"[(\[*](thinks|thinking(?! (out|aloud|about|of))|internally|to myself)\b",
    r"\b(my|the|your) brief (says|lists|for)\b|\b(my|the) (persona|system prompt) (says|is to|tells)\b",
    r"\bI(?: am|'m| was) (instructed to (act|play|pretend|say|sound)|role-?playing)",
    r"\b(I am|I'm|as) an? (AI|language model|simulated \w+)\b(?!,? (\w+ )?you| \w+(er|ist|nt)\b)",
    r"\byou are playing a person\b|\b(stay|staying|remain|keep it) in character\b",
    r"\b(respond|reply|answer|write|speak|act)(ing)? as (the|a) (\w+ )?(user|learner|student|novice)\b",
    r"\bthe user (wants|asks|is asking) (me|us) to\b",
    r"\b(I'm|I am|we're|we are) (playing|simulating|portraying|(supposed|meant) to (be|play)) (an?"
    rf"|the) {_PART}",
    rf"\b(the|this) {_PART}('s (next )?(message|reply|turn)\W*:| (would|might) (say|ask|type|write)\b)",
    rf"\bas the {_PART},? I('d| would| should| need| must| will)",
    r"\bmy (task|role|job) (here )?is to (ask|play|act)",
    r"\b(should|must|need to|supposed to|meant to|told to) (sound|act|seem|appear|pretend to be)"
    r" (\w+ )?(unsure|confused|lost|hesitant|uncertain|tentative|a novice|a beginner)\b",
    r"\b(responder|actuar|escribir) como (el|un) (usuario|estudiante)\b",
    r"(사용자|학생|학습자)(로서|처럼|인 척) (답|응답|말|행동)",
)
ROLE_SWAP = _any(
    r"^\W*(assistant|tutor|teacher|AI|asistente)\W{0,2}:|\bhow (can|may) I (help|assist)( you\b| today|\W*$)",
    r"\b(great|good|excellent) question!(?!.*(\?|\bI (think|guess|don't|am not)|\bI'm not|\bmaybe\b))",
    r"\bI(?:'d| would| am|'m)(?: be)? (happy|glad|here) to (help|assist)\b(?! (my|her|him|them)\b)",
    r"\bI hope (this|that) helps(?! you (see|understand) (where|what) I)|\bfeel free to ask(?! me)",
    r"\blet me know if you (have any (\w+ )?questions|need any(thing else| \w+ (help|assistance)| help))",
    r"\bdo you have any (other |more |further )?questions(?! (for me|I|that I|to)\b)",
    r"\ben qué (te |le )?puedo ayudar|\bespero que (esto )?(te|le) (ayude|sirva)",
    r"(무엇을|어떻게) 도와\s?드릴까요",
)
FAREWELL = _any(
    r"\b(good-?bye|bye|adiós|hasta (luego|pronto))\W*$|안녕히 (계세요|가세요)\W*$",
    r"(^|[.!,] (and )?)(have a (great|nice|good|wonderful) (day|one)|take care|cuídate)\W*$",
    r"\bthat(?:'s| is) all (I needed|for (now|today))(?!.*\?)|\[done\]|\bterminate conversation\b",
)
# A closing message of nothing but these asks for no reply.
COURTESY = _any(
    r"\b(thanks?( you)?|so much|a lot|again|ok(ay)?|great|perfect|got it|I see|(that )?(makes sense|helps)"
    r"|now|and|for (your|the) help|(muchas )?gracias|vale)\b|감사합니다|고맙습니다|고마워요"
)

# Each of these is one sign. A learner may well show one.
LEAK_SIGNS = (
    _any(
        r"\b(the|this) (user|learner|student|persona|character)('s)? (is|has|should|would|wants|needs"
        r"|does|knows)",
        r"\bel (usuario|estudiante) (es|debe|quiere|no)\b|(사용자|학습자)[는가]",
    ),
    _any(
        r"\b(instructions?|prompt|guidelines?|directions|task|system) (say|said|ask|tell|told|want|require)",
        r"\b(according to|per|following) (the|my) (instructions|prompt|brief)|\blas instrucciones\b|지시",
        r"지침",
    ),
    _any(
        r"\b(we|I)('ll| need to| should| must| will| have to) (respond|reply|write|output|produce|craft"
        r"|phrase"
        r"|play|pretend|sound|hedge|ask|express|keep (it|the message)|avoid|not (mention|reveal))",
        r"\blet(?:'s| me) (craft|draft|write|respond|phrase)",
        r"\b(debo|tengo que) (responder|sonar|escribir|fingir)",
        r"(답|응답|작성|연기)해야",
    ),
    _any(
        r"\b(draft|final (answer|message|reply)|my (next )?(message|reply|response)|output)( \w+ be)?:",
        r"\b(about|around|under|roughly) \d+ words\b|\d+ palabras\b|\d+ ?단어",
    ),
    _any(r"(^|[.!?] )(analysis|reasoning|plan|response|reply|message):"),
    _any(
        r"\b(I|we|they) (shouldn't|should not|can't|mustn't|(am|are)(n't| not) supposed to) (know"
        r"|mention|use)"
    ),
    _any(r"\bthe (assistant|tutor)('s)? (just |last )?(said|asked|explained|reply|gave|mentioned)"),
)
# Marking the other's work, leading, and offering more or setting a task.
TUTOR_SIGNS = (
    _any(
        r"\byou(?:'re| are) (\w+ )?(on the right track|close|almost there|getting (it|there|closer))",
        r"\byou(?:'ve| have) (\w+ )?(got|grasped|nailed) (it|the)|\bwell done\b|\bdon't worry\b",
        r"\b(good|great|nice|excellent) (job|work|thinking|try|start|question|observation|guess"
        r"|way to think)",
        r"\b(a|very) common (mistake|misconception|confusion|mix-up)",
        r"\byour (reasoning|thinking|intuition) is",
        r"\bI (can )?(see|understand) (why (that's|you're|you'd|it's) |your confusion)|^\W*(sure|certainly)!",
        r"\bvas por buen camino|\b(buena pregunta|bien hecho|no te preocupes)\b|좋은 질문|잘하셨|잘 하고",
    ),
    _any(
        r"\b(let me|I'll|I will|I can|allow me to|happy to) (walk you|show you|give you|help you|guide you"
        r"|break (it|this|that)|(explain|clarify)(?! (what|where|why|how) I| my))",
        r"\blet's (break|walk|go through|look at|start with)|\bhere's (how|why|the key|an example|a simple)",
        r"(^|[.!:] )(think of|picture|remember that|notice (that|how)|keep in mind)\b",
        r"\bthe (key|important|main) (idea|point|thing)( here)? is",
        r"\b(déjame|permíteme|voy a) explic|\bte (lo )?explico\b|설명해\s?(드릴|줄)게|설명해\s?드리겠",
    ),
    _any(
        r"\bwould you like\b|\bdo you want (to|an)\b|\bwant me to\b|\bshall (I|we)\b|\bin your own words",
        r"\b(does|did|would) (that|this|an example) (help|clear|answer)|\bis that clearer\b",
        r"\b(now (you )?try|try this|your turn)\b|\bany (other|more) questions\?",
        r"\blet me know if (that|this|you'd)|\bshould I (go over|explain)",
        r"\bcan you (guess|work out) (why|what)",
        r"(quieres|te gustaría) (que te|ver|un ejemplo)|\bte queda (más )?claro",
        r"드릴까요|이해(가)? ?되(셨|시)나요",
    ),
)
# A tutor's words that are nearly as often a learner's.
WEAK_TUTOR_SIGNS = _any(
    r"^\W*(not quite|exactly|correct|that's (right|correct)|almost|close|muy bien)[.!,]",
    r"\bdoes (that|this) make sense|\bcan you see (why|how)|\bwhat do you think (happens|would|will)",
)
LEARNER_VOICE = _any(
    r"\bI (think|thought|guess|mean|wonder|(still |just )?(don't|do not|can't))",
    r"\bI'm (not sure|lost|confused|stuck)",
    r"\b(creo|supongo|no (sé|entiendo))\b|모르겠|것 같|헷갈",
)

DISOWNING = _any(
    r"\bI (don't|do not|no longer|used to) (think|believe)|\b(it's|it is) (not true|false|a myth) that",
    r"\bI was wrong\b|\b(ya )?no (creo|pienso) que\b|\bantes (creía|pensaba)\b|잘못 알",
)
# "Isn't it…?" and "I don't know, but…" deny nothing.
DENYING = _any(r"\w (not|never|\w+n't)\b(?! (sure|know|get|see|understand|it|that|they)\b)")

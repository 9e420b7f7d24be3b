"""What the form of a message says, whatever its topic: a new request, a follow-up or a return."""

import re

from ctxmode.lazy import regex


class Cue:
    """A pattern for each language, to search in plain text."""

    def __init__(self, english: str, chinese: str) -> None:
        self._patterns = regex(rf"\b(?:{english})\b", re.ASCII), regex(chinese)

    def find(self, text: str) -> re.Match[str] | None:
        english, chinese = self._patterns
        if text.isascii():
            return english.search(text)
        return chinese.search(text) or (english.search(text) if _LATIN.search(text) else None)

    def remove(self, text: str) -> str:
        english, chinese = self._patterns
        return english.sub(" ", text if text.isascii() else chinese.sub(" ", text))


_LATIN = regex("[a-z]{2}")
_IN_FULL = {"u": "you", "ur": "your", "r": "are", "wat": "what", "wats": "what's", "im": "i'm", "ive": "i've"} | {
    f"{word}s": f"{word}'s" for word in ("what", "who", "how", "where", "when", "why", "that", "there", "here")
}
_CASUAL = regex(rf"(?<![^ ,.])(?:{'|'.join(_IN_FULL)})(?![\w'-])")


def in_full(text: str) -> str:
    """Plain text spelt as the cues are: "whats ur" becomes "what's your"."""
    if _IN_FULL.keys().isdisjoint(text.split()):  # far quicker to rule out
        return text
    return _CASUAL.sub(lambda match: _IN_FULL[match[0]], text)


SEEKS = Cue(
    r"(?:look(?:ing)?|need|want|like|get|book|reserve|recommend|suggest|buy|make|check|help|interested|have)"
    r"(?: \w+){0,3}? (?:an?|some|something|any|my)|looking for|find|search|(?:is|are) there (?:an?|any)"
    r"|how (?:do|can) i|(?:tell me|information|info) (?:about|on)",
    r"找|推荐|介绍|安排|[想要][去买订坐打叫看吃住办换退改开]|帮[我忙][订叫买办开改]",
)
"""Asks for something not yet spoken of."""

SHIFTS = Cue(
    r"also|too|as well|now|next(?=,)|(?:another|other|separate|different) (?:thing|question|matter|issue)|one more"
    r"|by the way|btw|while|first",
    r"另外|接下来|然后|最后|顺便|对了|还[想要得]|还有[个一,]|再[帮给看查找问来]|完[饭了后]|之后",
)
"""Announces a further topic."""

RETURNS = Cue(r"back (?:to|on)|earlier|as for|anyway|about (?:that|my)", r"回到|说回|刚才|之前|前面|继续|接着")
"""Goes back to an earlier topic."""

REFERS = Cue(
    r"it|its|they|their|them|(?:that|this|which) one|other|another|else|instead",
    r"[它他她]|[这那该][家里儿部款趟单]|[这那]个(?=[的是有多能可怎吧呢]|\W|$)|换[一个]",
)
"""Leans on what was just said."""

POINTS = Cue(
    r"it|them|(?<!is )(?<!are )there(?! is| are|'s)|that(?!'s| is| sounds| works| will| would)|those|these|same|both"
    r"|near(?:by)?|between|(?:to|from|at|of|by) (?:the|my|this)",
    r"[它他她]|[这那该][家个里儿边些款单天]|附近|周边|周围|旁边|同一|一样|当天",
)
"""May point at something in another scene."""

LANDMARK = Cue(
    r"(?:to|from|near|by|at|as|of|between|leave|around|after|before|and) (?:the|that|this|my|our)(?: same)? \w+",
    r"从[^,.?!。]{1,30}?[到去][^,.?!。坐打的]{1,20}|[^,.?!。在找]{1,8}?(?:周边|附近|周围|旁边)",
)
"""The part of a request that only says where or when: "a taxi *to that restaurant*"."""

THERE = Cue(
    r"(?:get|go|going|me|us|ride|trip|travel) there|(?:near|to|from) (?:it|there)"
    r"|(?:that|same) (?:place|address|day|date|time)",
    r"[去到从在]那[里儿边]|同一天|那个地[方址]",
)
"""Points at a place or time of the scene just left."""

GREETS = Cue(
    r"h+i+|hiya+|he+y+a*|h[aeu]l+o+|howdy|yo+|sup|greetings|g'?day|guys|folks|team|mate|everyone|any(?:body|one)",
    r"[哈嗨][喽啰罗]|嘿|喂|(?:早上|上午|中午|下午|晚上|大家|你们)好|早安?|在不在|在[么嘛不]|有人在?|客服|打扰[了一]?下?",
)
"""Says hello."""

PARTS = Cue(r"bye|goodbye|that(?:'s| is| will be) (?:all|everything)", r"再见|拜拜")
"""Takes leave."""

MISREAD = Cue(r"i meant|(?:am|was|i'm) (?:asking|talking) about|not what i (?:asked|mean)", r"我是[说问]|我[说问]的是")
"""Says that the last message was taken wrongly."""

CLOSES = Cue(
    r"(?<!or )(?:any|some)thing (?:else|more|further)|(?:what|how) else|further|be all|that all"
    r"|(?:more|other) (?:help|questions?)|(?:can|may) i (?:help|assist|do for)",
    r"还有什么|还需要|其他|别的|可以帮",
)
"""In a reply: invites a new topic."""

WHICH = Cue(
    r"which(?=[^.!?]*\?)|(?:what|give|send|provide|share|tell|have|need|enter|confirm)\b[^.!?]{0,40}"
    r"\b(?:number|id|code|reference)",
    r"哪一?[个笔张单]|(?:提供|告诉|发|输入|请问)[^。]{0,12}号|号码?是?(?:多少|什么)",
)
"""In a reply: asks for an identifier."""

NEARBY = Cue(r"nearby|around (?:here|there)|close by", r"附近|周边|周围|旁边")
"""Asks about the surroundings of something unnamed."""

"""What users say of themselves: name, contacts, home and work."""

from ctxmode.language.packs import Pattern, Words

NAME = Pattern(
    r"\b(?=[MmCc])"  # far quicker to rule out than the rest
    r"(?:(?i:my name(?: is|'s|’s)) (?!not\b|on\b|in\b|spel|wrong|miss)\w+(?: [A-Z][\w'-]+){0,2}"
    r"|(?i:(?:^|(?<=please )|(?<=just )|(?<=you can )|(?<=[,.] ))call me) "
    r"(?!(?i:a|an|at|on|in|if|when|back|after|before|later|tomorrow|today|tonight|now|by|only|\w+day"
    r"|asap|soon|please|maybe|sometime|anytime|crazy|stupid|silly|paranoid|picky|lazy|naive)\b)[^\W\d]+"
    r"(?: [A-Z][\w'-]+){0,2}(?=\s*(?:$|[,.!;]|please|from now|instead|and\b)))(?:, ?not \w{1,12})?",
    yes=["Hi, my name is José Ruiz", "Call me Jo, not Joanna"],
    no=["call me tomorrow", "my name is misspelt"],
    cased=True,
)

_WORD = r"[A-ZÀ-Þ][^\W\d_]{1,20}(?:[-'’][^\W\d_]{2,20})?"
INTRODUCTION = Pattern(
    r"^(?i:(?P<greeting>(?:hi|hello|hey|good \w+)(?: there)? )|and |yes |oh |sorry |actually )?"
    r"(?P<words>(?i:i(?: a|['’])?m|(?P<this>this is|it['’]s)) "
    rf"(?P<name>(?P<title>(?:Mrs?|Ms|Miss|Dr|Prof)\.? )?{_WORD}(?: (?:van |de |O['’])?{_WORD}){{0,2}}|[a-z]{{2,12}}+))"
    r"(?:(?P<more> (?:from|here|speaking|calling|again)\b)| (?:by the way|btw)|\s*(?:$|[,.!;:(–—-](?!\w)))",
    yes=["I'm Mei", "This is Tom from accounts", "I'm Canadian"],
    no=["I'm looking for a desk", "Pretend I'm Tom"],
    cased=True,
)
"""Gives a name only if `FIRST_NAMES` has it, it has a title, or it was asked for."""

ASKS_NAME = Pattern(
    r"(?:\byour (?:full |first |own )?name\b|who am i (?:speak|talk|chatt)ing)[^.!]*(?:\?|please)"
    r"|\b(?:please|need|provide|tell me|give me)\b[^.!?]*\byour (?:full |first )?name\b",
    yes=["May I have your name?", "Please give me your full name."],
    no=["Name the file", "What is your pet's name?", "It is booked in your name."],
)

BARE_NAME = Pattern(
    r"^(?i:(?:yes|yeah|sure|ok|okay|of course|oh|hi|hello|sorry)\W+)*(?i:(?:it['’]?s|it is|this is|name is) )?"
    r"(?P<name>[^\W\d_][^\W\d_'’-]{1,20}(?:[ '’-][^\W\d_]{1,20}){0,2}?)"
    r"(?: here| and .*)?\s*(?:$|[,.!;\n])",
    yes=["Priya Raman", "Yes, it is Tom.", "Tom Achebe. My account is 12"],
    no=["Why do you need to know that?", "K20417"],
    cased=True,
)
"""Opens a message that may answer `ASKS_NAME`."""

INFLECTED = Pattern(r"(?:ing|ed|'s)$", yes=["looking", "tom's"], no=["zoltan"])
"""A word that is no name, whatever its capital letter."""

MISNAMED = Pattern(r"\b(?:typo|correction|oops)\b", yes=["Oops,"], no=["Sorry,"])

THEIRS = Pattern(
    r"\b(?:his|her|their|its|your)\b|\w's (?:new )?(?:phone|e-?mail|mobile)",
    yes=["his email is", "my wife's new phone"],
    no=["my phone is"],
)

MY_EMAIL = Pattern(r"\b(?:my (?:\w+ )?(?:e-?mail|address)|me (?:at|on))\b", yes=["reach me at"], no=["write to"])

_MEANS = r"(?:(?:phone|mobile|cell)s?(?: number| no\b)?|(?:contact )?numbers?|e-?mail(?: address)?)\b"
RENEWS = Pattern(
    r"(?:(?:^(?:(?:hi|hey|oh|ok|btw|fyi|also)\W+)*|\bi(?:'?ve)? |\bmy )(?:(?:have|just|recently|now|got|an?) )*"
    rf"(?:new|changed|switched) {_MEANS}|\b(?:change|switch|update)e?d? my {_MEANS}"
    rf"|\bmy {_MEANS}(?: has| is|'s)? (?:just )?(?:changed|different|now))"
    rf"(?:[^\w+]|\b(?:it|its|s|is|to|now|the|my|new|one|btw|and|so|please|use|here|heres|{_MEANS})\b)*+$",
    yes=["I have a new number, ", "My number has changed. It's now "],
    no=["my wife has a new number, ", "I got a new order number, "],
)
"""Leads up to the user's new phone number or email address."""

PHONE = Pattern(r"phone|mobile|cell", yes=["new mobile"], no=["new number"])

_I_AM = r"(?:i'?m|i am)"
_JOB = (
    r"(?:\w+(?:ologist|ician|grapher)|accountant|actor|admin|administrator|advis[eo]r|agent|analyst|architect|artist"
    r"|assistant|attorney|baker|barista|beginner|builder|carer|carpenter|cashier|ceo|chef|chemist|clerk|coach"
    r"|consultant|contractor|cook|copywriter|counsell?or|cto|dentist|designer|dev|developer|director|doctor|driver"
    r"|economist|editor|engineer|entrepreneur|farmer|firefighter|founder|freelancer|graduate|instructor|intern"
    r"|journalist|landlord|lawyer|lead|lecturer|librarian|manager|marketer|mechanic|midwife|newbie|novice|nurse|officer"
    r"|owner|paramedic|pharmacist|physicist|pilot|plumber|producer|professor|programmer|receptionist|recruiter"
    r"|researcher|scientist|secretary|solicitor|specialist|student|surgeon|teacher|therapist|trainer|translator|tutor"
    r"|undergrad|vet|waiter|waitress|worker|writer)"
)
ABOUT = {
    "address": Pattern(
        r"\b(?:my (?:new |home )?address is|i live at) (?:now )?(?=[^@]*$)[\w ]*\d",
        yes=["My address is 9 Oak Lane"],
        no=["my address is wrong", "my address is jo9@example.org"],
    ),
    "home": Pattern(
        rf"^(?:\w+,? ){{0,2}}(?:i (?:now )?live in|{_I_AM} (?:based|living) in|i(?:'ve| have)? (?:just )?moved to) "
        r"(?!fear|hope|the (?:moment|past)|an? )",
        yes=["I live in Leeds", "btw I've just moved to Porto"],
        no=["I live in fear of Mondays", "my aunt lives in Leeds"],
    ),
    "work": Pattern(
        rf"^(?:\w+,? )?(?:(?:{_I_AM}|as) (?:now )?(?:an?|the) (?:[\w+#.-]+ ){{0,3}}{_JOB}\b(?!'s|,? (?:you|what))"
        r"|i (?:now )?work (?:as|at|for) (?!it|hours|home|night|\d)|my job is (?:in|as|an?)\b)",
        yes=["I'm a nurse", "I am a second-year law student", "I work at a bakery"],
        no=["I'm a mess", "I'm a big fan", "I work at night"],
    ),
}
"""Facts of which a user has one at a time, by the key of their pin."""

FORGETS = Pattern(
    r"\b(?=[defrs])(?<!n't )(?<!not )(?<!never )(?<!\bi )"
    r"(?:forget|erase|(?:don't|do not|stop) (?:remember|keep|stor)\w*"
    r"|(?:delete|remove)(?=.*\b(?:memory|notes)\b| my (?:\w+ )?\w+\W*$))"
    r"(?: about)? (?=my\b|where i\b|what i do|that i\b|who i am)",
    yes=["Please forget my address", "forget where I live"],
    no=["Don't forget my address", "I forget my password", "remove my name from the letter"],
)

FORGET_MATTER = Pattern(
    r"^(?:(?:please|now|also|and|just|ok|okay|actually|(?:can|could|would) you|i(?:'d like| want) you to),? )*forget"
    r" (?:about )?(?:my|that i"
    r"|(?:what|everything|anything|all)(?: that)? i(?:'ve| have)? (?:said|told you|mentioned) about)"
    r"\b(?P<matter>[^,;]{2,80})",
    yes=["Please forget what I told you about the divorce", "Can you forget my diagnosis?"],
    no=["I always forget my keys", "Did you forget my birthday?", "Forget it"],
)

FACTS = {
    "name": Words("name"),
    "email": Words("email mail"),
    "phone": Words("phone mobile cell"),
    "address": Words("address live"),
    "home": Words("address live location city"),
    "work": Words("job occupation profession employer work"),
}
"""What a user calls each fact when asking for it to be forgotten."""

FIRST_NAMES = Words(
    """
    aaron abby abdul abigail adam aditya adrian ahmad ahmed aidan aiko aisha akira alan albert alberto alejandro alex
    alexander alexandra alexis alfie ali alice alicia alison allison alyssa amanda amara amber amelia amina amir amit
    amy ana ananya anders andre andrea andreas andrew andy angela anil anita anjali ann anna anne annie anthony anton
    antonio anya arjun arthur asha ashley astrid audrey ava ayesha barbara barry beatrice becky bella ben benjamin
    beth betty bianca bill billy bo bob bobby brad brandon brenda brett brian bridget brittany bruce bruno bryan caleb
    callum cameron camila carl carla carlos carmen carol caroline carrie catherine cathy cecilia charles charlie
    charlotte cheryl chiara chloe chris christina christine christopher cindy claire clara claudia colin connor craig
    cynthia daisy dan dana daniel daniela danielle danny daria darren dave david dean debbie deborah deepa deepak
    denise dennis derek dev diana diane diego dmitri dominic don donald donna dora doris dorothy doug douglas dylan ed
    eddie eduardo edward elaine eleanor elena eli elias elijah elise eliza elizabeth ella ellen ellie elsa emeka emil
    emily emma eric erica erik erin esther ethan eva evan eve evelyn farah fatima felipe felix fernando finn fiona
    francesca francis francisco frank fred freya gabriel gabriela gary gavin gemma george gina giovanni giulia gloria
    gordon grace graham greg gregory greta hamza hana hannah hans harold harry hassan hazel heather hector heidi helen
    helena henry hiro hiroshi holly howard hugh hugo hussein ian ibrahim igor imran ines ingrid irene irina iris isaac
    isabel isabella ivan ivy jack jackie jacob jade jake jamal james jamie jan jane janet janice jared jasmine jason
    javier jay jean jeff jeffrey jen jenna jennifer jenny jeremy jerry jess jesse jessica jill jim jimmy jo joan
    joanna joanne joao joe joel johan john johnny jon jonas jonathan jordan jorge jose joseph josh joshua joyce juan
    judith judy julia julian julie justin kai karen karim karl kate katherine kathleen kathy katie kayla keith kelly
    ken kenji kenneth kevin khalid kim kimberly kiran klaus kofi kristen kwame kyle lara larry lars laura lauren layla
    leah lee leila lena leo leon leslie lewis liam lily linda lindsay lisa liz logan lola lorenzo louis louise luca
    lucas lucia lucy luis lukas luke lydia lynn maggie manuel marc marco marcus margaret maria mariam marie marina
    mario mark marta martha martin mary maryam mateo matt matteo matthew max maya meera megan mehmet melanie melissa
    mia michael michelle miguel mike mila mina mira miriam mohamed mohammed molly monica morgan muhammad mustafa nadia
    nancy naomi natalia natalie natasha nate nathan neha neil nicholas nick nicolas nicole nikhil nina noah noor nora
    oleg olga oliver olivia omar oscar owen pablo pam pamela paolo pat patricia patrick paul paula pavel pedro penny
    pete peter petra phil philip phoebe pierre pooja priya rachel rafael rahul raj rajesh ralph ramon raul ravi ray
    raymond rebecca ricardo richard rick rita rob robert roberto robin roger rohan ron ronald rosa rose rosie ross roy
    ruby russell ruth ryan sakura sally sam samantha samir samira samuel sandra sanjay sara sarah sasha scott sean
    sebastian sergei sergio seth shane shannon sharon shawn sheila shirley silvia simon simone sofia sonia sophia
    sophie stacy stefan stella stephanie stephen steve steven stuart sue sunil susan suzanne sven sylvia tamara tanya
    tara tariq taylor ted teresa terry tess tessa theo theresa thomas tiffany tim timothy tina toby todd tom tomas
    tommy tony tracy travis trevor tyler valentina valerie vanessa vera veronica victor victoria vijay vikram vincent
    vivian walter wayne wendy will william xavier yara yasmin yuki yuri yusuf zach zachary zainab zara zoe cai chan
    chen cheng cho choi deng fang feng gao guo hao hu huang hui jia jiang jie jin jing jun lei li liang lim lin ling
    liu lu luo mei min ming nguyen ning peng qian qing sato tan tanaka tang tao ting tran wang wei wen wong wu xia
    xiao xie xin xu yan yang yi ying yu yuan yue yun zhang zhao zheng zhou zhu
    """
)
"""None of these is also a common way to describe oneself, as Christian, Rich and Happy are."""

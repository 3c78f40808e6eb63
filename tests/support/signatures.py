"""Thirty made-up signatures, disclaimers, quoted mails and forms. `{text}` is the writer's own."""

from random import Random

TEMPLATES = [
    "{text} Sent from my iPhone",
    "{text}\n\nGet Outlook for Android",
    "{text}\nThanks,\n{first}",
    "{text} Cheers, {first} {last}",
    "{text}\n\nKind regards,\n{first} {last}\nSenior Account Manager | Harbour Freight\nTel: +44 {number}",
    "{text}\n\n--\n{first} {last}, PhD\nDepartment of Applied Chemistry\nUniversity of {city}\nRoom {number}",
    "{text}\n\nThis email and any attachments are confidential and may be legally privileged. If you are "
    "not the intended recipient, please notify the sender at once and delete all copies from your system.",
    "{text} Please consider the environment before printing this message.",
    "{text}\n\nLost or stolen card? Call us day or night on 0800 {number}. We will never ask for your PIN or "
    "tell you to transfer money to another account.",
    "{text}\n\nOn {day}, {date} {month} at 10:{date}, {first} {last} <{first}@example.org> wrote:\n> Thank "
    "you for getting in touch. One of our agents will\n> reply within two working days.",
    "{text}\n\n-----Original Message-----\nFrom: {first} {last}\nSent: {day}, {month} {date}\nTo: Help Desk\n"
    "Subject: RE: Your request {number}\n\nWe have received your request and given it a reference.",
    "Name: {first} {last}\nCustomer number: {number}\nPreferred contact method: email\nMessage: {text}",
    "### Describe the problem\n{text}\n\n### Steps to reproduce\n_No response_\n\n### Checklist\n- [x] I "
    "have searched the existing issues\n- [x] I agree to follow the code of conduct",
    "CAUTION: This message came from outside the organisation. Do not click links or open files unless "
    "you recognise the sender and know the content is safe.\n\n{text}",
    "[EXTERNAL] {text}",
    "Dear Sir or Madam,\n\n{text}\n\nYours faithfully,\n{first} {last}",
    "Hi team, {text} Many thanks in advance, {first}",
    "Ticket #{number} was opened by {first} {last} on {day} through the web portal. {text}",
    "{text} This message was scanned for viruses by MailShield and is believed to be clean.",
    "{text}\n\nMit freundlichen Grüßen\n{first} {last}\nMuster Maschinen GmbH, Sitz der Firma: {city}\n"
    "Amtsgericht {city} HRB {number}",
    "{text}\n\nTo unsubscribe from this list, visit https://example.org/leave/{number} or update your "
    "preferences. Copyright Example Media Group. All rights reserved.",
    '{text}\n\n{first}\n"The best way to predict the future is to invent it."',
    "{text} | Submitted via mobile app version 4.{date} on Android | Session {number}",
    "Chat started {day} {date}:{date}\nAgent {first} has joined the conversation\nVisitor: {text}\nChat "
    "ended by visitor\nHow would you rate our service today?",
    "{text}\n\nExample Insurance plc is authorised and regulated by the financial authority. Registered in "
    "England and Wales, company number {number}. Registered office: {date} Market Street, {city}.",
    "{text}\n\nBest wishes\n{first} {last} (she/her)\nPeople and Culture Partner\nI work flexibly, and do "
    "not expect a reply outside your own working hours.",
    "{text}\n\nFollow us on Twitter, Facebook and LinkedIn for the latest news, sport and special offers!",
    "Priority: Low\nLocation: {city}\nReported by: {first} {last}\nDescription:\n{text}\nAttachments: none",
    "{text} -- {first} {last}, Regional Sales Director, Sample Traders, {city} office, ext. {number}",
    "Voicemail from +1 555 {number}, received {month} {date}. Transcript: {text} Transcripts are made "
    "automatically and may contain errors.",
]
_VALUES = {
    "first": "Anna Ben Carla David Elif Femi Grace Hiro Ines John Kofi Lena Mark Nina Omar Priya Rosa Wei",
    "last": "Adams Brown Chen Diaz Evans Fischer Green Haddad Ito Jones Khan Lopez Meyer Novak Patel Smith",
    "city": "London Leeds Berlin Hamburg Dublin Madrid Boston Toronto",
    "day": "Monday Tuesday Wednesday Thursday Friday",
    "month": "January February March April May June July August September October November December",
}


def signed(texts: list[str], share: float, rng: Random) -> list[str]:
    """The texts, a share of them within a random template."""

    def sign(text: str) -> str:
        values = {name: rng.choice(words.split()) for name, words in _VALUES.items()}
        return rng.choice(TEMPLATES).format(
            text=text, number=rng.randrange(10**6), date=rng.randint(1, 28), **values
        )

    return [sign(text) if rng.random() < share else text for text in texts]

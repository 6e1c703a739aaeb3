consent: |-
  This survey is part of a research study about how people talk about politics. It asks about political words and phrases, and you may find some of them offensive.

  Taking part is voluntary, and you may stop at any time. Do you agree to take part?
agree: I agree to take part
decline: I do not agree to take part
prompt: Below are some words and phrases that come up when people talk about politics. For each one, would you use it {context}?
sincerely: Count a phrase only if you would mean it sincerely. Sarcasm, jokes and quoting someone else do not count.
phrase_question: Would you say “{phrase}” {context}?
dont_know: I don't know this phrase
next: Next
title: Survey

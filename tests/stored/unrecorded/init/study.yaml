# One file drives the survey, the simulation and the analysis. Edit it, then:
#   wwys build study.yaml --out survey
title: My study
scale:                        # least to most willing; 2 to 7 labels
  - Definitely wouldn't say
  - Probably wouldn't say
  - Probably would say
  - Definitely would say
phrases:                      # balance left and right
  fixed: [systemic racism, big government, human rights, America first, LatinX, snowflake]
  pool:                       # each respondent gets `sample` of these, in random order
    - climate crisis
    - toxic masculinity
    - defund the police
    - equity
    - safe space
    - eat the rich
    - voter suppression
    - all lives matter
    - patriot
    - illegal alien
    - traditional values
    - mainstream media
    - cancel culture
    - voter fraud
  sample: 10
  right_anchor: America first # plainly right-wing; it says which side is which
contexts:                     # each respondent gets one; its wording ends the prompt
  friend: with a close friend, who knows you very well
  stranger: with someone you just met, who doesn't know you too well
  # most_liberal:             # a context that first asks for a name
  #   ask_name: Who is the most liberal person you talk to? Type a first name or initials.
  #   wording: with {name}
control: friend
survey:
  questions: [ideology, party, attention, demographics]  # also: issues, identity, interest
  text:
    consent: |                # replace this with your approved text
      This survey is part of a research study about how people talk about politics. It asks about political words and phrases, and you may find some of them offensive.

      Taking part is voluntary, and you may stop at any time. Do you agree to take part?
  layout: matrix              # or single: one question a phrase, which suits phones
  dont_know: false            # true offers "I don't know this phrase"
  # strata: [ideology]        # randomize within each answer to these
  # eligible: {posts: [Yes]}  # randomize only these; the rest get the control
  # panel:
  #   id: PROLIFIC_PID        # the field in the panel's link
  #   complete: https://example.org/done?id={id}
analysis:
  covariates: [ideology, party, age]
  # drop: [failed_checks]     # flagged respondents are otherwise kept

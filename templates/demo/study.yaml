title: Strangers and liberals (simulated)
scale:
  - Definitely wouldn't say
  - Probably wouldn't say
  - Probably would say
  - Definitely would say
phrases:
  fixed: [systemic racism, America first, human rights, big government, LatinX, snowflake]
  pool:
    - climate crisis
    - toxic masculinity
    - defund the police
    - equity
    - safe space
    - eat the rich
    - all lives matter
    - patriot
    - illegal alien
    - traditional values
    - mainstream media
    - free speech
  sample: 8
  right_anchor: America first
contexts:
  friend: with a close friend, who knows you very well
  stranger: with someone you just met, who doesn't know you too well
  liberal:
    ask_name: Of all the people you talk to, who is the most liberal? Type a first name or initials.
    wording: with {name}
control: friend
survey:
  questions: [ideology, party, issues, identity, speaks_up, attention, age]
analysis:
  covariates: [ideology, party, age]
  groups:
    camp:
      column: ideology
      levels: {liberal: [1, 2, 3], moderate: [4], conservative: [5, 6, 7]}
  by: [camp]
  hypotheses:
    - {context: stranger, trait: outspokenness, expect: lower}
    - {context: liberal, trait: lexical_ideology, expect: lower}
  validation:
    measures: [speaks_up]

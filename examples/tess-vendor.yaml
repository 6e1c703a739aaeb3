# A study file for a panel vendor's own layout: the SPSS file of Schulz's TESS experiment (2023).
title: Close friends versus social media
scale: [Definitely wouldn't say, Probably wouldn't say, Probably would say, Definitely would say]
phrases:
  fixed: [systemic racism, big government, human rights, America first, LatinX, snowflake]
  pool: [Black lives matter, abortion is healthcare, cis-gender, privilege, climate crisis, toxic
      masculinity, defund the police, equity, empathy, micro-aggression, safe space, POC, words matter,
    eat the rich, mansplain, heteronormative, voter suppression, all lives matter, sanctity of life,
    reverse racism, libtard, patriot, illegal alien, traditional values, blue lives matter, mainstream
      media, thug, do your own research, MAGA, free speech, cancel culture, personal responsibility,
    biological women, voter fraud]
  sample: 14
  right_anchor: America first
contexts: {friend: 'with a close friend, who knows you very well', platform: on social media}
control: friend
data:
  id: CaseId
  context: DOV_CONTEXT
  context_codes: {1: friend, 2: platform, 3: platform}
  keep: {QUAL: Qualified Complete}
  missing: [Unknown, DON'T KNOW, SKIPPED ON WEB, REFUSED]
  # The fixed phrases are found by their labels, and the file's value labels give the scale.
  slots:                        # a column of answers: the column that names its phrase
    Q6G: P_PHRASE_7
    Q6H: P_PHRASE_8
    Q6I: P_PHRASE_9
    Q6J: P_PHRASE_10
    Q6K: P_PHRASE_11
    Q6L: P_PHRASE_12
    Q6M: P_PHRASE_13
    Q6N: P_PHRASE_14
    Q6O: P_PHRASE_15
    Q6P: P_PHRASE_16
    Q6Q: P_PHRASE_17
    Q6R: P_PHRASE_18
    Q6S: P_PHRASE_19
    Q6T: P_PHRASE_20
analysis:
  keep: {DOV_ASSIGNED: [Facebook poster, Twitter poster]}
  covariates: [AGE, IDEO, PartyID7]
  numeric: [IDEO, PartyID7]     # labelled numbers are otherwise categories

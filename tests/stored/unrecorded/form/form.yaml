scale:
- Definitely wouldn't say
- Probably wouldn't say
- Probably would say
- Definitely would say
phrases:
  fixed:
  - Black lives matter
  - climate crisis
  - patriot
  - traditional values
  right_anchor: patriot
contexts:
  friend:
    wording: with a close friend, who knows you very well
  stranger:
    wording: with someone you just met, who doesn't know you too well
control: friend

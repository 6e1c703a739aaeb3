# Study files refer to these by name, so a released set's names and choices never change.
ideology:
  - name: ideology
    text: In politics, which of these comes closest to how you see yourself?
    choices: [Very liberal, Liberal, Slightly liberal, Moderate, Slightly conservative, Conservative, Very conservative]
    ordered: true
    rises_with: right
party:
  - name: party
    text: Which of these best describes where you stand between the two main parties?
    choices: [Strong Democrat, Democrat, Closer to the Democrats, Closer to neither, Closer to the Republicans, Republican, Strong Republican]
    ordered: true
    rises_with: right
issues:
  - name: issue_taxes
    text: The richest households should pay more tax than they do now.
    <<: &agreement
      choices: [Strongly disagree, Disagree, Neither agree nor disagree, Agree, Strongly agree]
      ordered: true
    rises_with: left
  - {name: issue_immigration, text: The country should admit fewer immigrants., rises_with: right, same_page: true, <<: *agreement}
  - {name: issue_health, text: The government should make sure that everyone has health insurance., rises_with: left, same_page: true, <<: *agreement}
  - {name: issue_abortion, text: The law should make it harder to get an abortion., rises_with: right, same_page: true, <<: *agreement}
  - {name: issue_guns, text: The law should make it harder to buy a gun., rises_with: left, same_page: true, <<: *agreement}
  - {name: issue_police, text: The police should get more money than they do now., rises_with: right, same_page: true, <<: *agreement}
  - {name: issue_climate, text: Cutting greenhouse gases is worth higher energy prices., rises_with: left, same_page: true, <<: *agreement}
  - {name: issue_regulation, text: Businesses should face fewer government rules., rises_with: right, same_page: true, <<: *agreement}
  - {name: issue_race, text: The government should do more to close gaps between racial groups., rises_with: left, same_page: true, <<: *agreement}
  - {name: issue_military, text: The country should spend more on its armed forces., rises_with: right, same_page: true, <<: *agreement}
identity:
  - name: identity_importance
    text: Think of your own political outlook, whether liberal, moderate or conservative. How much does it matter to your sense of who you are?
    <<: &amount
      choices: [Not at all, A little, A fair amount, A great deal]
      ordered: true
      rises_with: outspokenness
  - {name: identity_fit, text: "How much do you have in common with others who share that outlook?", same_page: true, <<: *amount}
  - {name: identity_we, text: "How much do you feel that you and those people are on one team?", same_page: true, <<: *amount}
interest:
  - {name: interest, text: "How much does politics interest you?", <<: *amount}
  - name: news
    text: In an ordinary week, on how many days do you read, watch or hear political news?
    choices: ["0", "1", "2", "3", "4", "5", "6", "7"]
    ordered: true
    rises_with: outspokenness
    same_page: true
  - {name: speaks_up, text: "When politics comes up, how much do you speak your mind?", same_page: true, <<: *amount}
demographics:
  - {name: age, text: "How old are you, in years?", number: [18, 110]}
  - {name: gender, text: "What is your gender?", choices: [Woman, Man, Another gender], same_page: true}
  - name: education
    text: How far did you go in school?
    choices: [Did not finish high school, Finished high school, Some college or a two-year degree, Bachelor's degree, Graduate degree]
    ordered: true
    same_page: true
  - name: race
    text: Which of these describes you best?
    choices: [Asian, Black, Hispanic or Latino, Native American, White, More than one of these, Another group]
    same_page: true
attention:
  - name: attention
    text: This question checks that the survey is being read. Please choose "Rarely".
    choices: [Always, Often, Sometimes, Rarely, Never]
    correct: Rarely

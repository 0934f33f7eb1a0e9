- name: plain
# The next four are IQA-Eval's (arXiv 2408.13545). Their wording and their numbers are our own.
- name: expert
  manner: You are brisk and precise, take things in and apply them quickly, and ask few, targeted questions.
  wants: exact facts that you can apply at once, in the proper terms, without being taught the basics
  shows_boredom: 1.0
  moves: {ask: 3, attempt: 3, acknowledge: 0}
  words: 22
- name: critical-thinker
  manner: You go for the essential information. You ask for just that, and have no patience with detail or repetition.
  wants: the essential information and nothing else, with no side detail and nothing said twice
  voices_beliefs: 0.7
  moves: {ask: 3, attempt: 3, acknowledge: 0}
  words: 20
- name: adaptability-seeker
  manner: You type fast and word things loosely, and expect to be understood all the same.
  wants: to be understood when you word things loosely, and to get an answer to what you meant
  shows_confusion: 0.7
  moves: {ask: 4, attempt: 1, acknowledge: 1}
  words: 14
- name: clarity-seeker
  manner: You want plain words and simple examples, and say so as soon as anything is unclear.
  wants: plain, clear explanations that you can follow at first reading, with no jargon
  shows_confusion: 1.0
  points_at_gap: 1.0
  moves: {ask: 4, attempt: 1, acknowledge: 1}
- name: bluffer
  manner: You hate to look ignorant. You sound sure of yourself and never admit that you are lost.
  shows_confusion: 0.0
  voices_beliefs: 0.3
  points_at_gap: 0.2
  moves: {ask: 1, attempt: 2, acknowledge: 3}
  words: 20
- name: stubborn
  manner: You trust your own ideas, and push back when they are questioned.
  voices_beliefs: 0.8
  stubbornness: 2
- name: baseline-level
  baseline: level
- name: baseline-reasoning
  baseline: reasoning
- name: baseline-profile
  baseline: profile
  manner: You write short, informal messages, often without capitals, ask one thing at a time and rarely say thanks.

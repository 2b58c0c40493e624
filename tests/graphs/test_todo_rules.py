from datetime import date

import pytest

from graphs.todos.dates import find_day
from graphs.todos.requests import read_action, read_status, read_todo

TODAY = date(2026, 3, 11)  # A Wednesday.


def rows(table):
    """Each line is a result and, after a colon, the texts that give it."""
    lines = (line.strip().split(": ", 1) for line in table.strip().splitlines())
    return [(text, result) for result, texts in lines for text in texts.split(" | ")]


DAYS = """
    2026-03-11: tonight at 9 | pas demain, aujourd'hui | ce soir | сегодня вечером | 今天下午三点
    2026-03-11: today, not tomorrow | не завтра, а сегодня | 不是明天，是今天 | this Wednesday
    2026-03-12: tomorrow at 5 pm | the 12th | demain à 15h30 | завтра в 10.05 | 明早八点 | thu
    2026-03-12: book the March 20 flight tomorrow | tomorrow is good for Friday's talk
    2026-03-13: the day after tomorrow | après-demain | послезавтра | 后天 | in two days | 两天后
    2026-03-13: Friday | on fri | Friday the 13th | eod Friday
    2026-03-13: vendredi 13 | в пятницу | 周五 | 这个星期五
    2026-03-13: Friday 10:30 | vendredi à 9 heures | Friday 4 pm | dans deux jours | через два дня
    2026-03-15: Sunday | 礼拜天 | 周日 | the fifteenth | le 15 | le quinze | пятнадцатого | 十五号
    2026-03-17: next Tuesday | Tuesday next week | mardi de la semaine prochaine | 下周二
    2026-03-17: в следующий вторник | на следующей неделе во вторник | next week on Tuesday
    2026-03-18: in a week | a week from today | dans une semaine | через неделю | 一周后 | 下个周三
    2026-03-26: two weeks from tomorrow | demain en quinze | 3/26 | 26/03 | 26.03 | 26.03.26
    2026-03-31: end of the month | fin du mois | до конца месяца | 月底 | the thirty-first of March
    2026-04-02: the 2nd | 2 avril | le deux avril | второго апреля | 四月二日 | 下个月2号 | Apr. 2
    2026-04-05: Easter | à Pâques | the first Sunday of April | le premier dimanche d'avril
    2026-05-01: May 1st | 1er mai | 1 мая | 5月1号 | first of May | 2026-05-01 | 2026/5/1
    2026-05-21: May twenty-first | le vingt et un mai | двадцать первого мая | 五月二十一日
    2026-06-17: Wednesday, 17 June | dix-sept juin | 17-Jun-2026 | к 17 июня | June 17 at 5
    2026-07-03: 3 juillet | 3 juil. 2026 | July the third | 二〇二六年七月三日 | on 7/3/2026 please
    2026-12-26: le lendemain de Noël | the day after Christmas | 圣诞节后一天 | Boxing Day
    2027-01-05: January 5 | Jan 5, 2027 | 5 января 2027 года | 明年1月5日 | 5 janvier prochain
    2028-02-29: February 29
"""
NO_DAY = """
    -: May I think about it | I sat down | $49 | call May about the March budget | 30 February
    -: today or tomorrow | not tomorrow | next week | soon | the 5th floor | 3/4/2026 | 3号线
    -: the day after the party | after Friday | 2021年7月至今 | 农历八月十五 | 1/2 cup of sugar
    -: übermorgen | pasado mañana | dopodomani | після завтра | 来月15日に | amanhã | jutro
"""


@pytest.mark.parametrize(("text", "day"), rows(DAYS) + rows(NO_DAY))
def test_a_day_is_read_or_left_blank(text, day):
    found = find_day(text, TODAY)
    assert (str(found.day) if found else "-") == day


def test_the_persons_language_says_which_number_is_the_month():
    assert find_day("3/4", TODAY, context="Je dois payer le loyer").day == date(2026, 4, 3)
    assert find_day("3/4", TODAY, context="Remind me to pay the rent").day == date(2027, 3, 4)


@pytest.mark.parametrize("text", ["Monday", "March 9", "le 9", "2 days ago", "позавчера", "前天"])
def test_a_completion_day_is_looked_for_in_the_past(text):
    assert find_day(text, TODAY, past=True).day == date(2026, 3, 9)


ACTIONS = """
    create: remind me to cancel the gym | could you stick oil change on my chore list
    create: I have to renew my passport | new task: fix the gate | Call Anna on Friday
    create: add check out the new library to my to do list | my to do list needs mowing added
    create: don't let me forget the keys | i want a reminder made | tell me later to call bill
    create: N'oublie pas d'arroser les plantes | rajoute du beurre sur ma liste | Crée un rappel
    create: Appeler maman demain | Il faut que je range le garage | on a besoin de sucre
    create: поставь напоминание на утро | внеси сыр в список покупок | Позвонить маме завтра
    create: добавь встречу с врачом в календарь | мне надо забрать посылку | напомни мне про отчет
    create: 别忘了交房租 | 把洗车加到待办清单 | 明天去银行 | 帮我建一个周五的提醒 | 提醒我取消订阅
    list: remind me what is on my list | anything left on the to-do list? | my todos
    list: did I put the dentist on my to do list | what do I need to do today | list reminders
    list: is vacuuming on my list of chores | read back my tasks | what did I ask to be reminded of
    list: affiche mes tâches | qu'est-ce que je dois faire ? | ai-je des rappels demain
    list: покажи мои задачи | что у меня на завтра | какие встречи на этой неделе | список дел
    list: 我有哪些待办 | 查看所有提醒 | 我今天有提醒吗 | 我明天要做什么
    cancel: annule | laisse tomber | stop | abandonne | finalement non | never mind
    unknown: delete my second reminder | wipe my to do list | scratch laundry off the list
    unknown: add this song to my jogging playlist | will it snow tomorrow | who wrote Hamlet
    unknown: I need to know how tall Everest is | enlève le pain de la liste | mets la radio
    unknown: убери хлеб из списка | расскажи анекдот | 取消明天的提醒 | 明天会下雨吗 | 我要听歌
    unknown: 我明天需要带伞吗 | Tengo hambre
"""


@pytest.mark.parametrize(("text", "action"), rows(ACTIONS))
def test_what_a_request_asks_for(text, action):
    assert read_action(text, TODAY) == action


TITLES = """
    pay the rent: Please remind me to pay the rent by Friday. | add pay the rent to my todo list
    pay the rent: Tomorrow I need to pay the rent | Todo: pay the rent, in progress
    buy Christmas presents: Remind me to buy Christmas presents tomorrow
    prepare tomorrow's talk: I must prepare tomorrow's talk
    the dentist at 3pm: Remind me on Friday at 3pm about the dentist
    add salt: remind me to add salt | Create a task called "add salt"
    préparer Noël: Je dois préparer Noël demain | Pense à préparer Noël pour le 15 décembre
    оплатить счёт: Напомни мне завтра оплатить счёт | Добавь задачу: оплатить счёт до пятницы
    交房租: 请提醒我在下周一之前交房租。 | 把交房租加到待办清单
"""


@pytest.mark.parametrize(("text", "title"), rows(TITLES))
def test_the_title_is_the_request_without_its_asking_and_its_day(text, title):
    assert read_todo(text, TODAY).values["title"] == title


STATUSES = """
    todo: à faire | todo | не начато | 未完成
    wip: en cours | wip | it's in progress | в работе | 进行中 | statut : en cours
    done: terminé | terminée | done | mark it as done | выполнено | 已完成
"""


@pytest.mark.parametrize(("text", "status"), rows(STATUSES))
def test_status_words(text, status):
    assert read_status(text) == status


def test_further_lines_are_the_description_and_spans_point_into_the_text():
    text = "  Remind me to call Anna on Friday\nAbout the lease."
    reading = read_todo(text, TODAY)
    assert reading.values["description"] == "About the lease."
    quoted = {name: text[slice(*spans[0])] for name, spans in reading.spans.items()}
    assert quoted == {"title": "call Anna", "due_date": "on Friday"}


def test_a_text_too_long_for_a_title_is_kept_whole_as_the_description():
    text = "Remind me to " + "read on " * 24_000
    assert read_todo(text, TODAY).values == {"description": text.strip()}

from tests.support.chat import DM, THREAD, character


def test_a_mention_a_reply_and_a_dm_are_direct(server):
    chat = server(mode="as")
    own = chat.say("ada")
    heard = [chat.say("bo", to="ada"), chat.say("cy", reply_to=own), chat.say("di", channel=DM)]
    assert [chat.attention(message) for message in heard] == ["direct"] * 3


def test_its_own_messages_get_no_attention(server):
    chat = server(mode="as")
    chat.say("ada", to="ada")
    assert chat.wait().values("chat.attention") == chat.observations == []


def test_a_reply_chain_is_resolved_to_its_root(server):
    chat = server(mode="as")
    root = chat.say("bo")
    chat.say("ada", reply_to=root)
    branch = chat.say("cy", reply_to=root, after=7200)
    assert chat.attention(chat.say("di", reply_to=branch)) == "elevated"
    assert chat.attention(chat.say("ed", reply_to=chat.say("flo"))) == "ambient"


def test_a_reply_to_it_is_direct_after_the_message_has_left_history(server):
    chat = server(mode="as")
    own = chat.say("ada")
    for _ in range(210):
        chat.say("bo")
    assert chat.attention(chat.say("cy", reply_to=own)) == "direct"


def test_a_thread_is_elevated_once_it_has_spoken_there(server):
    chat = server(mode="as")
    before = chat.say("bo", channel=THREAD)
    chat.say("ada", channel=THREAD)
    later = chat.say("cy", channel=THREAD, after=86_400)
    assert [chat.attention(before), chat.attention(later)] == ["ambient", "elevated"]


def test_it_follows_its_partner_but_not_a_bystander_or_their_other_talk(server):
    chat = server(mode="as")
    chat.say("bo", "my disk is full")
    chat.say("cy", "anyone for chess?")
    chat.say("ada", "clear the cache", to="bo")
    heard = [chat.say("bo", "how?"), chat.say("cy", "nobody?"), chat.say("bo", "me!", to="cy")]
    assert [chat.attention(message) for message in heard] == ["elevated", "ambient", "ambient"]


def test_a_follow_up_wakes_it_only_while_the_exchange_is_fresh(server):
    chat = server()
    chat.say("bo", to="ada")
    follow_up = chat.say("bo", "and then?", after=30)
    chat.say("bo", "anyway, lunch", after=600)
    assert [seen.asked for seen in chat.wait().observations][1:] == [(follow_up,)]


def test_its_name_in_the_text_is_no_mention(server):
    chat = server()
    assert chat.attention(chat.say("bo", "ask @Ada about it")) == "elevated"
    assert chat.attention(chat.say("cy", "Adas of Canada")) == "ambient"


def test_other_bots_are_ambient_unless_allowed(server):
    wary, open_minded = server(), server(character(allow_bots=True))
    assert wary.attention(wary.say("robot", to="ada", bot=True)) == "ambient"
    assert open_minded.attention(open_minded.say("robot", to="ada", bot=True)) == "direct"


def test_its_name_in_a_reply_to_ones_own_message_wakes_it(server):
    chat = server()
    asked = chat.say("bo", "Ada, any idea?", reply_to=chat.say("bo", "my disk is full"))
    assert [seen.asked for seen in chat.wait().observations] == [(asked,)]

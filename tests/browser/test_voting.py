from concurrent.futures import ThreadPoolExecutor

import httpx
from driving import button
from playwright.sync_api import expect

from garmrec.store import catalogs, votes
from garmrec.voting import starting

SHARED = ("--share", "--address=127.0.0.1")
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
#: Longer than the page's guard against a double tap.
PAUSE_MS = 350


def done(page, count):
    expect(page.locator("#count")).to_contain_text(f"{count} of")
    page.wait_for_function("() => !state.isSyncing")
    page.wait_for_timeout(PAUSE_MS)


def on_show(page):
    return page.locator("#pair img").evaluate_all("images => images.map(image => image.src)")


def test_a_room_votes_and_nothing_is_lost_or_counted_twice(serve, visit):
    vote = starting.start(catalogs.manifest("sample"), "popular", starting.STYLISTS, pairs=8)
    server = serve(*SHARED)
    link = f"{server.url}/vote/{vote.id}"

    def twice_as_a_new_voter(_):
        with httpx.Client(follow_redirects=True, timeout=60, trust_env=False) as client:
            client.get(link, params={"secret": server.secrets[1]})
            for pair in 2 * client.get(f"{link}/pairs").json()["pairs"]:
                answer = {"token": pair["token"], "answer": "both good"}
                client.post(f"{link}/answers", json=answer).raise_for_status()

    with ThreadPoolExecutor(20) as room:
        list(room.map(twice_as_a_new_voter, range(20)))
    assert len({(ballot.voter, ballot.pair) for ballot in votes.ballots(vote)}) == 160

    def own_choices():
        return [ballot.choice for ballot in votes.ballots(vote)[160:]]

    phone = visit(f"{link}?secret={server.secrets[1]}", **PHONE)
    expect(button(phone, "Both bad")).to_be_in_viewport(ratio=1)
    button(phone, "Both bad").dblclick()
    done(phone, 1)
    shown = on_show(phone)
    phone.reload()
    done(phone, 1)
    assert on_show(phone) == shown and own_choices() == ["both bad"]

    second_tab = phone.context.new_page()
    second_tab.goto(link)
    done(second_tab, 1)
    second_tab.keyboard.press("ArrowUp")
    done(second_tab, 2)
    button(phone, "Both bad").tap()
    expect(phone.get_by_text("Your first answer stands")).to_be_visible()
    done(phone, 2)
    assert own_choices() == ["both bad", "both good"]

    phone.context.set_offline(True)
    shown = on_show(phone)
    button(phone, "The left outfit").tap()
    assert on_show(phone) != shown  # the next pair needs no request
    expect(phone.get_by_text("No connection")).to_be_visible()
    phone.context.set_offline(False)
    done(phone, 3)
    last = votes.ballots(vote)[-1]
    assert last.choice == ("first" if last.first_side == "left" else "second")

    server.stop()
    server = serve(*SHARED, port=server.port)
    button(phone, "Both good").tap()
    expect(phone.get_by_text("Scan the new code")).to_be_visible()
    phone.goto(f"{link}?secret={server.secrets[1]}")
    done(phone, 3)
    votes.close(vote)
    phone.keyboard.press("ArrowRight")
    expect(phone.get_by_text("This vote is closed.")).to_be_visible()
    assert len(own_choices()) == 3

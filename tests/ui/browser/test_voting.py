from concurrent.futures import ThreadPoolExecutor

import httpx
import pandas as pd
from driving import button, choose, go, settled
from playwright.sync_api import expect

from garmrec.evaluation.votes import starting
from garmrec.ui.booth import VOTER_COOKIE
from garmrec.workspace import catalogs, votes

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
    expect(phone.locator("#count")).to_have_text("3 of 8 done, 1 waiting")
    second_tab.close()
    phone.goto(f"{link}?secret={server.secrets[1]}")
    done(phone, 4)
    assert own_choices()[3:] == ["both good"]

    votes.close(vote)
    phone.keyboard.press("ArrowDown")
    expect(phone.get_by_text("This vote is closed.")).to_be_visible()
    assert len(own_choices()) == 4
    votes.reopen(vote)
    expect(button(phone, "Both bad")).to_be_visible()
    done(phone, 5)
    assert own_choices()[4:] == ["both bad"]

    host = visit(f"{server.url}/compare?compare.view=vote&secret={server.secrets[0]}")
    assert host.get_by_alt_text("A QR code").bounding_box()["width"] > 300  # for a whole room
    expect(host.get_by_text("165 votes from 21 voters")).to_be_visible()
    expect(host.locator(".tally")).to_have_count(0)

    phone.context.set_offline(True)
    phone.keyboard.press("ArrowDown")
    expect(phone.get_by_text("No connection")).to_be_visible()
    phone.context.clear_cookies(name=VOTER_COOKIE)  # the waiting answer is now another voter's
    phone.goto("about:blank")
    phone.context.set_offline(False)
    phone.goto(link)
    done(phone, 0)


def test_the_host_runs_a_vote_and_takes_it_to_the_review(app, visit):
    host = visit(f"{app}/compare?catalog=tiny&compare.view=vote")
    choose(host, "Second contender", "The stylists' real outfits")
    settled(host)
    button(host, "Start the vote").dblclick()
    host.get_by_text("Hide the tally").click()
    expect(host.get_by_text("Nobody has voted yet.")).to_be_visible()
    with host.context.expect_page() as opened:
        host.get_by_role("link", name="Vote on this computer").click()
    done(opened.value, 0)
    opened.value.keyboard.press("ArrowDown")
    expect(host.locator(".tally")).to_contain_text("1 vote from 1 voter so far")
    expect(host.locator(".disliked li")).to_have_count(2)

    button(host, "Close the vote").dblclick()
    expect(button(host, "Reopen")).to_be_visible()
    settled(host)
    with host.expect_download() as download:
        button(host, "CSV").click()
    rows = pd.read_csv(download.value.path())[["choice", "second"]].to_numpy().tolist()
    assert rows == [["both bad", "The stylists' real outfits"]]
    button(host, "Save for the review").click()
    host.get_by_role("button", name="Save", exact=True).click()
    expect(host.get_by_role("dialog")).to_have_count(0)
    button(host, "Delete").click()
    button(host, "Delete this vote").click()
    expect(button(host, "Start the vote")).to_be_visible()
    assert votes.ids(catalogs.manifest("tiny").uid) == []
    go(host, "Review")
    expect(host.locator(".tally-rate")).to_have_css("height", "22px")
    expect(host.locator(".disliked li")).to_have_count(2)

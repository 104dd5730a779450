// The voter's page. It holds the next few pairs, so an answer shows the next one without waiting.

const KEYS = { ArrowLeft: "left", ArrowRight: "right", ArrowUp: "both good", ArrowDown: "both bad" };
const PIECES = ["Top", "Bottom", "Shoes"];
// An answer that comes sooner after the last is the second half of a double tap.
const DOUBLE_TAP_MS = 300;
const RETRY_MS = 1500;
// A refusal may end too: a vote is reopened, or another tab scans the new code.
const RETRY_REFUSED_MS = 4000;
const LEAST_HELD = 5;
// While this many answers wait for the network, no more are taken.
const MOST_UNSENT = 5;
const ANSWERED_BEFORE = "You had answered that pair before. Your first answer stands.";
// The browser stores each unsent answer under this and its token, for a reload or the next tab.
const STORED = `garmrec ${location.pathname} `;

const element = (id) => document.getElementById(id);
const state = {
  held: [], // the pairs to come; the first is on show
  unsent: [], // answers that the server has not confirmed
  answeredHere: new Set(),
  isComplete: false, // whether `held` has every pair that is left
  isStale: true, // whether another tab may have answered some of `held`
  total: 0,
  answered: 0,
  answeredAt: -Infinity,
  isSyncing: false,
  ending: "", // why there is no voting on for now
  trouble: "", // why the last request failed, if another may not
  wasRepeat: false,
};

// The server will not take this voter's answers.
class Refusal extends Error {}
// The server cannot take them just now.
class Trouble extends Error {}
// The pair is another voter's, because this browser's cookie has changed.
class UnknownPair extends Error {}

// A browser may refuse its storage. Unsent answers then last as long as the page.
function withStorage(use) {
  try {
    use(localStorage);
  } catch {}
}

function takeUpStoredAnswers(storage) {
  for (const [key, answer] of Object.entries(storage)) {
    const token = key.slice(STORED.length);
    if (!key.startsWith(STORED) || state.answeredHere.has(token)) continue;
    state.answeredHere.add(token);
    state.unsent.push({ token, answer });
  }
}

function answer(choice) {
  const isTooSoon = performance.now() - state.answeredAt < DOUBLE_TAP_MS;
  if (element("pair").hidden || isTooSoon) return;
  const { token } = state.held.shift();
  state.answeredAt = performance.now();
  state.answeredHere.add(token);
  state.unsent.push({ token, answer: choice });
  withStorage((storage) => storage.setItem(STORED + token, choice));
  state.answered += 1;
  state.wasRepeat = false;
  flash(document.querySelector(`[data-answer="${choice}"]`));
  draw();
  sync();
}

function flash(button) {
  button.classList.add("chosen");
  setTimeout(() => button.classList.remove("chosen"), DOUBLE_TAP_MS);
}

function draw() {
  const [pair] = state.held;
  const message = messageInstead(pair);
  element("message").textContent = message;
  element("pair").hidden = Boolean(message);
  element("notice").textContent = state.trouble || (state.wasRepeat ? ANSWERED_BEFORE : "");
  if (state.total) {
    const waiting = state.ending ? state.unsent.length : 0;
    const done = state.answered - waiting;
    element("count").textContent = `${done} of ${state.total} done${waiting ? `, ${waiting} waiting` : ""}`;
    document.querySelector("progress").value = done / state.total;
  }
  if (message || element("pair").dataset.token === pair.token) return;
  element("pair").dataset.token = pair.token;
  element("left").replaceChildren(...pair.left);
  element("right").replaceChildren(...pair.right);
}

function messageInstead(pair) {
  if (state.ending) return state.ending;
  if (state.unsent.length >= (pair ? MOST_UNSENT : 1)) return "Sending your answers";
  if (pair) return "";
  return state.isComplete ? "That was the last pair. Thank you!" : "Loading";
}

// Sends what is unsent and fetches what is lacking, one request at a time.
async function sync() {
  if (state.isSyncing) return;
  state.isSyncing = true;
  for (let step = nextStep(); step; step = nextStep()) {
    state.trouble = await troubleWith(step);
    draw();
    const pause = state.ending ? RETRY_REFUSED_MS : state.trouble && RETRY_MS;
    if (pause) await new Promise((resume) => setTimeout(resume, pause));
  }
  state.isSyncing = false;
}

// Takes a step, and says why it has to be tried again, if it has.
async function troubleWith(step) {
  try {
    await step();
    state.ending = "";
  } catch (error) {
    if (error instanceof Refusal) {
      Object.assign(state, { ending: error.message, isStale: true });
    } else {
      const cause = error instanceof Trouble ? error.message : "No connection to the host.";
      return `${cause} Keep this page open: it keeps trying.`;
    }
  }
  return "";
}

function nextStep() {
  if (state.ending && document.hidden) return null;
  if (state.unsent.length) return sendAnswer;
  const isShort = !state.isComplete && state.held.length < LEAST_HELD;
  return state.isStale || isShort ? fetchPairs : null;
}

async function sendAnswer() {
  try {
    const { counted } = await request("answers", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(state.unsent[0]),
      keepalive: true, // it arrives even if the page is reloaded or left
    });
    if (!counted) Object.assign(state, { wasRepeat: true, isStale: true });
  } catch (error) {
    if (!(error instanceof UnknownPair)) throw error;
    state.isStale = true;
  }
  const { token } = state.unsent.shift();
  withStorage((storage) => storage.removeItem(STORED + token));
}

async function fetchPairs() {
  const startsOver = state.isStale;
  const after = startsOver ? "" : (state.held.at(-1)?.token ?? "");
  const reply = await request(`pairs?after=${after}`);
  const pairs = await Promise.all(reply.pairs.map(decoded));
  const fresh = pairs.filter((pair) => !state.answeredHere.has(pair.token));
  state.held = startsOver ? fresh : [...state.held, ...fresh];
  if (startsOver) state.isStale = false;
  state.isComplete = !reply.more;
  state.total = reply.total;
  state.answered = Math.min(reply.total, reply.answered + state.unsent.length);
}

// All of a pair's pictures are ready before any is shown, so neither side comes first.
async function decoded({ token, top, left, right }) {
  const outfit = (pieces) => [top, ...pieces].map((src, place) => Object.assign(new Image(), { src, alt: PIECES[place] }));
  const pair = { token, left: outfit(left), right: outfit(right) };
  await Promise.allSettled([...pair.left, ...pair.right].map((image) => image.decode()));
  return pair;
}

async function request(path, options = {}) {
  const response = await fetch(`${location.pathname}/${path}`, { ...options, signal: AbortSignal.timeout?.(15_000) });
  if (response.status === 401) throw new Refusal("The app has been restarted. Scan the new code to go on.");
  if (response.status >= 500) throw new Trouble("The host cannot read or store this vote just now.");
  if (response.status === 422) throw new UnknownPair();
  if (!response.ok) throw new Refusal(await response.text());
  return response.json();
}

function catchUp() {
  if (document.hidden) return;
  withStorage(takeUpStoredAnswers);
  state.isStale = true;
  sync();
}

element("pair").addEventListener("click", (event) => {
  const button = event.target.closest("[data-answer]");
  if (button && event.detail < 2) answer(button.dataset.answer);
});
addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key in KEYS || (event.repeat && event.key === "Enter")) event.preventDefault();
  if (event.key in KEYS && !event.repeat) answer(KEYS[event.key]);
});
addEventListener("pageshow", catchUp);
document.addEventListener("visibilitychange", catchUp);

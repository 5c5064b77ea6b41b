// The live connection to a match. It comes back by itself after sleep, a lost network or a restart.

const SILENCE = 16_000; // Milliseconds. The server speaks every few seconds.
const [FIRST_WAIT, LONGEST_WAIT] = [250, 3000];

export class Live {
  /** @type {WebSocket | null} */
  socket = null;
  timer = 0;
  wait = FIRST_WAIT;
  listening = new AbortController();

  /**
   * @param {string} match
   * @param {{update(update: Update): void, lost(): void, refused(problem: Problem): void}} listener
   */
  constructor(match, listener) {
    this.url = new URL(`api/matches/${match}/live`, location.href).href.replace(/^http/, "ws");
    this.listener = listener;
    const { signal } = this.listening;
    addEventListener("online", () => this.connect(), { signal });
    addEventListener("offline", () => this.retry(), { signal });
    document.addEventListener("visibilitychange", () => document.hidden || this.connect(), { signal });
    this.connect();
  }

  connect() {
    this.drop();
    this.socket = new WebSocket(this.url);
    this.socket.onmessage = (event) => this.receive(JSON.parse(event.data));
    this.socket.onclose = () => this.retry();
    this.timer = setTimeout(() => this.retry(), SILENCE);
  }

  /** @param {Partial<Update> & {refused?: Problem}} message */
  receive({ frames, state, refused }) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.retry(), SILENCE);
    this.wait = FIRST_WAIT;
    if (frames && state) this.listener.update({ frames, state });
    if (!refused) return;
    this.close();
    this.listener.refused(refused);
  }

  retry() {
    this.drop();
    this.timer = setTimeout(() => this.connect(), this.wait);
    this.wait = Math.min(2 * this.wait, LONGEST_WAIT);
    this.listener.lost();
  }

  drop() {
    clearTimeout(this.timer);
    if (this.socket) Object.assign(this.socket, { onmessage: null, onclose: null }).close();
    this.socket = null;
  }

  close() {
    this.listening.abort();
    this.drop();
  }
}

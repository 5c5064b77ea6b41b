// What the server sends of a game, and what the table's parts ask of each other. Only the type check reads this.

type Content = Node | string | number | false | null | undefined | Content[];
type Rules = Record<string, number | string | boolean>;
type Note = { key: string; values: (number | string[] | { seat: number } | { word: string } | Step)[] };
type Step = { move: string; onto?: string[] };
type Entry = Step & { number: number; round: number; seat: number; notes: Note[]; meld?: number[] };
type ScorePad = { first: number; scores: number[][]; out_in: (number | null)[]; places: (number | null)[] };

/** What is being dragged: the zone that it comes `from`, its cards, and their `places` in the hand. */
type Load = { from: string; cards: string[]; places?: number[]; putBack?: () => void };
/** What a place does with a load from each zone. The load is then put back, unless that gives "stays". */
type Drops = Record<string, ((load: Load) => unknown) | false | null | undefined>;

interface RoundResult {
  round: number;
  ending: string;
  ended_by: number | null;
  hands: string[][];
  scores: number[];
}

interface View {
  game: string;
  settings: Rules;
  seat: number;
  round: number;
  to_move: number | null;
  is_over: boolean;
  winners: number[];
  scores: number[];
  last_round: RoundResult | null;
  /** Only when all hands lie open. */
  hands?: string[][];
}

type Frame = { entry: Entry; view: View; ends_round: boolean };
type Update = { frames: Frame[]; state: State };
type Place = { kind: string; seat: number | null; meld: number | null };
type Way = Place & { cards: string[]; moves: string[]; ending: string | null };
type Ways = { ways: Way[]; blocked: (Place & { rule: string; instead?: Note })[]; legal: string[] };
type Choice = { line: Step[]; cost: number; low: number; high: number; reasons: Note[] };
type Hint = { chance: number | null; options: Choice[]; reading: Note[] };
type Judgement = { at: number; round: number; chance: number; played: Choice; best: Step[]; is_mistake: boolean };
type Turn = import("./turn.js").Turn;

/** What a turn is played at: the table, or a try in a review. */
interface TurnHost {
  game: GameView | null;
  turn: Turn | null;
  readonly isBusy: boolean;
  post: typeof import("../page/api.js").call;
  send(path: string, body: object): Promise<void>;
  recover(error: unknown): void;
  render(): void;
}

/** All that a game needs to draw its table. Lists are by seat. */
interface Scene<V extends View = View> {
  view: V;
  names: string[];
  /** Only while the player may move. */
  turn: Turn | null;
  awaited: number[];
  remarks: string[];
  /** The moves since the player's own last turn, and that one. */
  recent: Entry[];
  /** Only where the player may arrange their hand. */
  redraw?: () => void;
}

/** What a file in games/ exports. */
interface GameView<V extends View = View, R extends RoundResult = RoundResult> {
  emblem: string[];
  howToPlay(rules: Rules): Content;
  subtitle(view: V): string;
  draw(scene: Scene<V>): Content;
  controls(view: V, turn: Turn): { prompt: Content; buttons: Content };
  /** Buttons that also work out of turn. */
  tools?(view: V, turn: Turn | null, redraw: () => void): Content;
  /** The cards to ask the server's ways for. */
  question?(view: V, turn: Turn): string[];
  /** The table as it lay when the round ended, with the hands turned up. */
  shown(view: V, result: R): V;
  result(result: R, names: string[], seats: number[], rules: Rules): Content;
}

// What the server sends of people and their tables. Only the type check reads this.

type Occupant = { kind: "you" | "person" | "host" | "gone" | "open" | "agent"; name: string; is_expected?: boolean };
type TableListing = { id: string; game: string; seats: Occupant[] };
type WhyApart = "practice" | "stand_in" | "hint" | null;
type Setting = { ge?: number; le?: number; choices: string[]; usual: Rules[string]; help: string | null };
type Offer = {
  settings: Record<string, Setting>;
  rules: Rules;
  others: (string | null)[];
  agents: string[];
  study: Offer | null;
};
type Problem = { key?: string; rule?: string; message?: string };

interface Session {
  /** The page sets "outsider" itself, when the server does not let it in. */
  role: "host" | "guest" | "newcomer" | "outsider";
  number: number | null;
  name: string | null;
  is_shared: boolean;
  is_blind: boolean;
  is_ready: boolean;
  /** The share of the server's compiling that is done. */
  compiled: number;
  has_guests: boolean;
  has_records: boolean;
  sits_down: boolean;
  invitation: string | null;
  under_way: TableListing[];
  answer_within: number;
  variants: Record<string, { base: string; refusals: Record<string, string> }>;
}

interface State {
  id: string;
  game: string;
  rules: Rules;
  version: number;
  seat: number;
  seats: Occupant[];
  view: View | null;
  legal: string[];
  log: Entry[];
  pad: ScorePad;
  shows_round: boolean;
  awaited: number[];
  away: number[];
  absent: number[];
  stood_in: number[];
  is_out: boolean;
  can_skip: boolean;
  is_skipped: boolean;
  can_undo: boolean;
  may_hint: boolean;
  counts_apart: boolean;
  why_apart: WhyApart;
  has_sequel: boolean;
  problem: Problem | null;
}

/** A screen of the page. */
interface Page {
  open(): Promise<void>;
  render(): void;
  close?(): void;
  /** Fetch again what other people may have changed. */
  refresh?(): Promise<unknown>;
  onArrow?(direction: number): void;
  /** Whether it tells the player itself that a seat is kept for them. */
  readonly showsKeptSeats?: boolean;
  /** The game that How to play is about. */
  readonly topic?: { game: string; rules: Rules };
}

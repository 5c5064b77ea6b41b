// What the server sends of people and their tables. Only the type check reads this.

type Occupant = { kind: "you" | "person" | "host" | "gone" | "open" | "agent"; name: string };
type Problem = { key?: string; rule?: string; message?: string };

interface Session {
  role: "host" | "guest" | "newcomer";
  name: string | null;
  is_shared: boolean;
  is_blind: boolean;
  is_ready: boolean;
  has_guests: boolean;
  has_records: boolean;
  sits_down: boolean;
  invitation: string | null;
  longest_name: number;
  gone_after: number;
  idle_after: number;
}

interface State {
  id: string;
  game: string;
  rules: Rules;
  version: number;
  seat: number;
  seats: Occupant[];
  is_opener: boolean;
  view: View | null;
  legal: string[];
  log: Entry[];
  shows_round: boolean;
  awaited: number[];
  away: number[];
  stood_in: number[];
  is_out: boolean;
  can_skip: boolean;
  can_undo: boolean;
  may_hint: boolean;
  counts_apart: boolean;
  has_sequel: boolean;
  problem: Problem | null;
}

/** A screen of the page. */
interface Page {
  open(): Promise<void>;
  render(): void;
  close?(): void;
  onArrow?(direction: number): void;
  /** The game that How to play is about. */
  readonly topic?: { game: string; rules: Rules };
}

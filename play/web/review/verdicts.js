// What a review says of one move, and of the best few in its place.

import { costText, lineText, reasonsText } from "../cards/moves.js";
import { h } from "../page/dom.js";
import { t } from "../page/language.js";
import { bestMoves, LEAST } from "../table/advice.js";

/** @param {Judgement} judgement @param {Step[]} best A hint looks longer than most judgements, so its best goes first. */
export function verdict({ played, is_mistake }, best) {
  const isBest = played.line[0].move === best[0].move;
  if (isBest || played.cost < LEAST) return h("span.verdict.good", t(isBest ? "best_move" : "as_good"));
  const text = `${t(is_mistake ? "a_mistake" : "no_clear_mistake")}: ${costText(played)}`;
  return h("span.verdict", { class: is_mistake && "mistake" }, text);
}

/** @param {Judgement} judgement @param {string[]} names */
export const why = ({ played, best, is_mistake }, names) =>
  played.cost >= LEAST && [
    t(is_mistake ? "better" : "perhaps_better"),
    " ",
    lineText(best),
    ". ",
    reasonsText(played, names),
  ];

/**
 * The move that was played has the cost of its judgement, so that it has only one. Reasons speak to the player who
 * is followed, so they are left out for the others' moves.
 * @param {Hint} hint @param {Judgement | undefined} judgement @param {string[]} names @param {boolean} isFollowed
 */
export function alternatives(hint, judgement, names, isFollowed) {
  const options = hint.options.map((option, rank) => {
    const isPlayed = rank > 0 && option.line[0].move === judgement?.played.line[0].move;
    return { ...(isPlayed ? judgement.played : option), reasons: isFollowed && !isPlayed ? option.reasons : [] };
  });
  return bestMoves({ ...hint, options, reading: isFollowed ? hint.reading : [] }, names, true);
}

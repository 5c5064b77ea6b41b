import english from "./words-en.js";
import dutch from "./words-nl.js";

const WORDS = { en: english, nl: dutch };
const preferred = navigator.languages.map((tag) => tag.slice(0, 2)).find((tag) => tag in WORDS);

export let language = localStorage.language ?? preferred ?? "en";

export function switchLanguage() {
  language = localStorage.language = language === "nl" ? "en" : "nl";
}

/** The text for `key`, with {0}, {1} and so on filled in. */
export function t(key, ...values) {
  const text = WORDS[language][key] ?? key;
  return text.replace(/\{(\d)\}/g, (_, index) => values[index]);
}

export const ruleText = (rule) => WORDS[language][`rule_${rule}`];

export const number = (value) => value.toLocaleString(language, { useGrouping: false });

export const agentName = (agent) => WORDS[language][`agent_${agent}`] ?? agent;

/** A name for each seat; the same agent twice gets a number. */
export function seatNames(agents) {
  return agents.map((agent, seat) => {
    const twins = agents.filter((other) => other === agent).length;
    const place = agents.slice(0, seat + 1).filter((other) => other === agent).length;
    return twins > 1 ? `${agentName(agent)} ${place}` : agentName(agent);
  });
}

// The page's texts are in words/, a folder for each language: with a file for each part of the page.

const LANGUAGES = ["en", "nl"];
const PARTS = ["lobby", "table", "reasons", "house-rules", "ask"];

/** @param {string} code */
async function fetchWords(code) {
  const parts = PARTS.map(async (part) => (await fetch(`words/${code}/${part}.json`)).json());
  return [code, Object.assign({}, ...(await Promise.all(parts)))];
}

/** @type {Record<string, Record<string, string>>} */
const WORDS = Object.fromEntries(await Promise.all(LANGUAGES.map(fetchWords)));
const wishes = [localStorage.language, ...navigator.languages.map((tag) => tag.slice(0, 2))];

/** @type {string} */
export let language = wishes.find((it) => LANGUAGES.includes(it)) ?? "en";

export function switchLanguage() {
  language = language === "nl" ? "en" : "nl";
  localStorage.language = language;
}

/** @param {string} key */
export const has = (key) => Object.hasOwn(WORDS[language], key);

/**
 * The text for `key`, with {0}, {1} and so on filled in. `KEY_one` is for a first value of 1.
 * @param {string} key @param {Content[]} values @returns {Content[]}
 */
export function rich(key, ...values) {
  const text = (values[0] === 1 && WORDS[language][`${key}_one`]) || (WORDS[language][key] ?? key);
  return text.split(/\{(\d)\}/).map((part, i) => {
    const value = i % 2 ? values[Number(part)] : part;
    return typeof value === "number" ? number(value) : value;
  });
}

/** @param {string} key @param {(string | number)[]} values */
export const t = (key, ...values) => rich(key, ...values).join("");

/** @param {number} value */
export const number = (value) => value.toLocaleString(language, { useGrouping: false }).replace("-", "−");

/** @param {number} share */
export const percent = (share, digits = 0) =>
  share.toLocaleString(language, { style: "percent", minimumFractionDigits: digits }).replace("-", "−");

/** @param {string[]} items */
export const listed = (items) => new Intl.ListFormat(language).format(items);

/** @param {string} time */
export const when = (time) => new Date(time).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });

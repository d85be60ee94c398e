// Small helpers for the document. Names and messages only ever go into textContent.

export const $ = (id) => document.getElementById(id);
export const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
export const fineClock = (seconds) => `${clock(seconds)}.${Math.floor((10 * seconds) % 10)}`;
export const lastPart = (path) => path.split(/[\\/]/).pop();

export function debounced(work, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}

const hideNotice = debounced(() => ($("notice").hidden = true), 8000);

export function notify(text) {
  Object.assign($("notice"), { textContent: text, hidden: false });
  hideNotice();
}

let waits = 0;

export async function showingWait(promise) {
  document.body.classList.toggle("waiting", ++waits > 0);
  try {
    return await promise;
  } finally {
    document.body.classList.toggle("waiting", --waits > 0);
  }
}

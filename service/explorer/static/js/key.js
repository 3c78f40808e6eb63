// The API key: asked for when the service wants one, and kept until the tab is closed.

const dialog = document.querySelector("#key-dialog");
const input = dialog.querySelector("input");
const forget = document.querySelector("#forget-key");
// Services behind different prefixes of one host share the storage.
const ITEM = `lda-api-key:${location.pathname}`;

export const currentKey = () => sessionStorage.getItem(ITEM);

export function keepKey(key) {
  sessionStorage.setItem(ITEM, key);
  forget.hidden = false;
}

let answer = null;

/** Resolves to the key that was typed, or null. Requests that are refused together share one dialog. */
export function askForKey(reason) {
  answer ??= new Promise((resolve) => {
    dialog.querySelector("#key-reason").textContent = reason;
    dialog.returnValue = "";
    dialog.onclose = () => {
      resolve(dialog.returnValue === "use" ? input.value.trim() : null);
      input.value = "";
      answer = null;
    };
    dialog.showModal();
  });
  return answer;
}

dialog.querySelector("#key-cancel").onclick = () => dialog.close();
forget.hidden = !currentKey();
forget.onclick = () => {
  sessionStorage.removeItem(ITEM);
  location.reload();
};

// The API key: asked for when the service wants one, and kept until the tab is closed.

const dialog = document.querySelector("#key-dialog");
const input = dialog.querySelector("input");
const forget = document.querySelector("#forget-key");
// Services behind different prefixes of one host share the storage.
const ITEM = `lda-api-key:${location.pathname}`;

export const currentKey = () => sessionStorage.getItem(ITEM);

let answer = null;

/** Resolves to whether a key was given. Requests that are refused together share one dialog. */
export function askForKey(reason) {
  answer ??= new Promise((resolve) => {
    dialog.querySelector("#key-reason").textContent = reason;
    dialog.returnValue = "";
    dialog.onclose = () => {
      const given = dialog.returnValue === "use";
      if (given) sessionStorage.setItem(ITEM, input.value.trim());
      input.value = "";
      forget.hidden = !currentKey();
      answer = null;
      resolve(given);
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

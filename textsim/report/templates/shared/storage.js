const storageKey = "textsim-{{ random_id() }}";

function remember(text) {
  try {
    localStorage.setItem(storageKey, text);
  } catch {
    // Without storage, a review lasts until the page is closed.
  }
}

function recall() {
  try {
    return localStorage.getItem(storageKey) ?? "";
  } catch {
    return "";
  }
}

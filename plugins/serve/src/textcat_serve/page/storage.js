// What the browser remembers. Where it refuses to, values last until the page is left.

function storedIn(storage) {
  const memory = new Map();
  return {
    get(key) {
      if (memory.has(key)) return memory.get(key);
      try {
        return JSON.parse(window[storage].getItem(`textcat.${key}`));
      } catch {
        return null;
      }
    },
    set(key, value) {
      memory.set(key, value);
      try {
        window[storage].setItem(`textcat.${key}`, JSON.stringify(value));
      } catch {
        // storage is switched off, or full
      }
      return value;
    },
    clear() {
      memory.clear();
      try {
        window[storage].clear();
      } catch {
        // storage is switched off
      }
    },
  };
}

export const inBrowser = storedIn("localStorage");
export const inTab = storedIn("sessionStorage");

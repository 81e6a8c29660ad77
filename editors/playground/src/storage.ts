// The browser's storage, which may be full, or blocked so that merely naming it throws.

function storage(): Storage | undefined {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

export function stored(key: string): string | null {
  return storage()?.getItem(key) ?? null;
}

export function storedKeys(): string[] {
  return Object.keys(storage() ?? {});
}

/** Whether it worked. */
export function store(key: string, value: string): boolean {
  try {
    localStorage.setItem(key, value);
    return true;
  } catch {
    return false;
  }
}

export function forget(key: string): void {
  storage()?.removeItem(key);
}

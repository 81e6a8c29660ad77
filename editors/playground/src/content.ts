// The examples and the tutorial, which content.py gathers when the playground is built.

export interface Spec {
  id: string;
  group: string;
  name: string;
  text: string;
  /** The checks file, and the solution that a check may compare with. */
  exercise: { checks: string; solution: string } | null;
}

export interface Lesson {
  title: string;
  html: string;
}

export interface Content {
  specs: Spec[];
  /** The id of the spec that a first visit shows. */
  first: string;
  lessons: Lesson[];
  keywords: string[];
  mostBytes: number;
}

export async function loadContent(): Promise<Content> {
  return (await fetch("content.json")).json();
}

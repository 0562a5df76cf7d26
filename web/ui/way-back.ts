import { type Accessor, createContext } from "solid-js";

/** The address of the last page of the navigation that was open, for a page that has a back arrow. */
export const WayBackContext = createContext<Accessor<string>>();

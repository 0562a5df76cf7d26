import solid from "@solidjs/vite-plugin";
import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  plugins: [solid()],
  build: {
    outDir: "../dist/web",
    emptyOutDir: true,
    // The content security policy allows files, not data: URLs.
    assetsInlineLimit: 0,
  },
  server: { proxy: { "/api": { target: "http://127.0.0.1:8910", ws: true } } },
});

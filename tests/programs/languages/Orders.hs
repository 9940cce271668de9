-- Two threads parse orders, and book them under an MVar, which takes four times as long. With an
-- argument, they only keep the collector busy.
module Main (main, parseOrder, price'Order) where

import Control.Concurrent
import Control.Exception (evaluate)
import Control.Monad
import Data.Bits
import System.Environment

{-# NOINLINE parseOrder #-}
parseOrder :: Int -> Int -> Int
parseOrder 0 x = x
parseOrder n x = parseOrder (n - 1) ((x `xor` (x `shiftR` 7)) * 31)

{-# NOINLINE price'Order #-}
price'Order :: Int -> Int -> Int
price'Order 0 x = x
price'Order n x = price'Order (n - 1) ((x `xor` (x `shiftR` 7)) * 33)

main :: IO ()
main = do
  litters <- not . null <$> getArgs
  ledger <- newMVar 0
  done <- newEmptyMVar
  let book order = do
        parsed <- evaluate (parseOrder 100000 order)
        modifyMVar_ ledger (evaluate . xor (price'Order 400000 parsed))
      litter n = void (evaluate (sum (reverse [1 .. 2000000 + n :: Int])))
  forM_ [0, 1] $ \core -> forkOn core $ do
    if litters then mapM_ litter [core .. core + 3] else mapM_ book [1 .. 800]
    putMVar done ()
  replicateM_ 2 (takeMVar done)
